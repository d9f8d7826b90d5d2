# From the checkout's root: docker build --file deploy/Dockerfile --tag cobuy .
FROM python:3.13-slim AS build
# Debian drops superseded versions, so a pin would break the build.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends binutils
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/cobuy \
    && pip --python /opt/cobuy install --no-cache-dir --constraint constraints.txt .
# Drop the dependencies' own tests, and the symbols of the largest libraries. NumPy's and SciPy's
# are left whole: their wheels are patched after linking, which `strip` can break.
WORKDIR /opt/cobuy/lib/python3.13/site-packages
RUN find llvmlite numba numpy scipy -type d -name tests -prune -exec rm -r {} + \
    && find _polars_runtime_* fastexcel llvmlite uvloop zstandard -name '*.so' \
        -exec strip --strip-unneeded {} + \
    && /opt/cobuy/bin/python -c 'import fastexcel, numba, polars, scipy.optimize, uvloop, zstandard'

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group cobuy \
    && install --directory --owner cobuy --group cobuy /var/cache/cobuy
COPY --from=build /opt/cobuy /opt/cobuy
ENV PATH=/opt/cobuy/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/cobuy \
    COBUY_LISTEN=0.0.0.0:8480
USER 10001:10001
EXPOSE 8480
# The first start compiles the kernels.
HEALTHCHECK --interval=15s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8480/health/ready')"]
ENTRYPOINT ["cobuy"]
CMD ["run"]
