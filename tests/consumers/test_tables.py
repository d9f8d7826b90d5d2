import gzip
import io
from datetime import UTC, datetime

import msgspec
import polars as pl
import pytest
import xlsxwriter

from cobuy.errors import CobuyError
from cobuy.events import MAX_ORDER_ITEMS, ItemUpdate, Purchase, Refund, Signal, customer_key
from consumers.files import FileOptions, read_catalogue, read_history
from consumers.files.spellings import parse_number

MARCH = 1_710_428_400_000  # 2024-03-14 15:00 UTC
HEADER = "order_id,customer_id,item_id,quantity,timestamp\n"
BODY = """\
1,c7,007,1.5,2024-03-14T15:00:00
1,c7,Café,2,2024-03-14T15:00:00
18446744073709551615,,NA,1,2024-03-14T15:00:00
"""
CLEAN = HEADER + BODY
ORDERS = [
    Purchase("1", MARCH, ["007", "Café"], [1.5, 2], "c7"),
    Purchase("18446744073709551615", MARCH, ["NA"]),
]
SPELLINGS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace("1.5", "1,5"),
    "title": '"Sales,\nby line"\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "padded": CLEAN.replace(",", " , "),
    "quoted after spaces": CLEAN.replace("Café", ' "Café"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "excel formulas": CLEAN.replace("007", '="007"'),
    "apostrophes": CLEAN.replace("007", "'007"),
    "other headers": " Invoice No ,CUSTOMER ID,StockCode,Qty.,Order Date\n" + BODY,
    "no last line end": CLEAN.strip(),
}


def dated(*dates):
    return "order,item,date\n" + "".join(f'{n},A,"{date}"\n' for n, date in enumerate(dates))


def counts(report):
    return {reason: left_out.count for reason, left_out in report.left_out.items()}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_read_like_the_clean_file(spelling, read, write, report):
    assert read(write(SPELLINGS[spelling])) == ORDERS
    assert (report.taken, report.left_out) == ({"order lines": 3}, {})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_naming(encoding, read, write):
    path = write(CLEAN.encode(encoding))
    with pytest.raises(CobuyError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding) == ORDERS


def test_parquet_with_typed_columns(read, tmp_path):
    frame = pl.DataFrame(
        {
            "order_id": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "customer_id": [17850.0],
            "item_id": pl.Series(["007"], dtype=pl.Categorical),
            "quantity": [2],
            "timestamp": [datetime.fromtimestamp(MARCH / 1000, UTC)],
            "category": [["a", "b"]],
        }
    )
    frame.write_parquet(path := tmp_path / "[1].parquet")
    assert read(path) == [Purchase(str(2**64 - 1), MARCH, ["007"], [2], "17850")]


def test_every_sheet_of_a_workbook(read, write, report):
    content, when = io.BytesIO(), datetime(2024, 3, 14, 15)
    with xlsxwriter.Workbook(content, {"default_date_format": "d/m/yy h:mm"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Exported by hand")
        for order in (536365, 123456789012345):
            sheet = book.add_worksheet()
            sheet.write(0, 0, "Sales")
            sheet.write_row(2, 1, ["Invoice", "StockCode", "Quantity", "InvoiceDate"])
            sheet.write_row(3, 1, [order, "007", 1, when])
            sheet.write_row(4, 1, [order, 7, 0, when])
    orders = [Purchase(order, MARCH, ["007"]) for order in ("536365", "123456789012345")]
    assert read(write(content.getvalue(), "book.xlsx")) == orders
    assert report.left_out["quantity is zero or less"].examples[0].startswith("Sheet2 row 5")
    assert report.left_out["sheet has no usual columns"].examples == ["sheet Notes"]


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-14 15:00",
        "2024-03-14T10:00:00-05:00",
        "2024-03-14 10:00:00 -0500",
        "2024-03-14 15:00:00 UTC",
        "2024/03/14 15:00:00",
        "14.03.2024 15:00",
        "3/14/24 3:00 PM",
        "14-Mar-24 15:00",
        "Thursday, March 14th, 2024 at 3:00 p.m.",
        "Thu, 14 Mar 2024 16:00:00 +0100",
        "20240314150000",
        "1710428400",
        "1710428400000",
        "45365.625",
    ],
)
def test_dates(date, read, write):
    assert read(write(dated(date)))[0].time == MARCH
    assert read(write(dated("2024-01-01T00:00:00", date)))[1].time == MARCH


def test_day_and_month_are_told_apart_by_any_row_or_by_option(read, write, monkeypatch):
    monkeypatch.setattr("consumers.files.tables.BLOCK_LENGTH", 30)
    first_of_february = 1_706_745_600_000
    assert read(write(dated(*["01/02/2024"] * 9, "13/02/2024")))[0].time == first_of_february
    for unclear in (["02/01/2024"], ["02/01/2024", "13/01/2024", "01/13/2024"]):
        with pytest.raises(CobuyError, match="--date-order"):
            read(write(dated(*unclear)))
    assert read(write(dated("02/01/2024")), date_order="mdy")[0].time == first_of_february


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("1 234,5", 1234.5), ("1,234.50", 1234.5), ("1'234.5", 1234.5), ("1.234.567", 1234567)],
        *[("$6.50", 6.5), ("6,50 EUR", 6.5), ("0,125", 0.125), ("(2)", -2), ("2-", -2)],
        *[("two", None), ("1,2,3", None), ("1-2", None), ("1.2.3,4", None)],
    ],
)
def test_numbers(text, number):
    assert parse_number(text, ".") == number


def test_thousands_are_told_from_fractions_by_any_cell_or_by_option(read, write):
    unclear = "order;item;quantity\n1;A;1.200\n"
    assert read(write(unclear + "1;B;0,5\n"))[0].quantities == [1200, 0.5]
    assert read(write(unclear.replace(";", ",")))[0].quantities == [1.2]
    assert read(write(unclear), decimal="comma")[0].quantities == [1200]
    with pytest.raises(CobuyError, match="--decimal"):
        read(write(unclear))


def test_what_is_left_out_is_reported_without_the_customer(read, write, report):
    faults = {
        "quantity is zero or less": "2,secret,A,-1,",
        "quantity is not a number": "2,secret,A,many,",
        "order is empty": ",secret,A,1,",
        "item is empty": "2,secret,,1,",
        "item is over 256 characters": f"2,secret,{'A' * 257},1,",
        "order was rounded by a spreadsheet, as in 1.2E+15": "5.3E+12,secret,A,1,",
        "timestamp is not a date from 1970 to 2200": "2,secret,A,1,2024-02-30",
        "row has more cells than the header": "2,Doe,secret,A,1,2024-01-01",
        "header is repeated": HEADER.strip(),
    }
    assert read(write("Title\n" + CLEAN + "\n".join(faults.values()))) == ORDERS
    assert counts(report) == dict.fromkeys(faults, 1)
    assert report.left_out["quantity is zero or less"].examples == [
        "row 6: order 2, item A, quantity -1"
    ]
    assert b"secret" not in msgspec.json.encode(report)


def test_an_order_past_the_limit_is_left_out_whole(read, write, report):
    lines = "".join(f"2,c{n % 2},{n},1,\n" for n in range(MAX_ORDER_ITEMS + 1))
    assert read(write(CLEAN + lines)) == ORDERS
    assert list(counts(report).values()) == [MAX_ORDER_ITEMS + 1]


def test_quotes_inside_a_cell(read, write):
    path = write('order,item\n1,12" ruler\n1,"Mug ""A"",\nred"\n')
    assert read(path)[0].items == ['12" ruler', 'Mug "A",\nred']


def test_addresses_are_hashed_and_float_ids_mended(read, write):
    (purchase,) = read(
        write("order,email,item\n7.0,Ann@example.com,1.0\n7.0,Ann@example.com,1.10\n")
    )
    assert purchase.order_id == "7"
    assert purchase.customer_id == customer_key("ann@example.com")
    assert purchase.items == ["1.0", "1.10"]


def test_columns_can_be_named_and_turned_off(read, write):
    path = write("Beleg,Artikel,Country\n1,A,DE\n")
    columns = ("order=beleg", "item_id=Artikel")
    assert read(path, column=columns)[0].segment == "DE"
    assert read(path, column=(*columns, "segment="))[0].segment == ""
    with pytest.raises(CobuyError, match="no column 'Nr'"):
        read(path, column=("order=Nr",))


def test_cancelled_orders(read, write):
    path = write(f"order,item,order status,date\n1,A,Cancelled,{MARCH}\n2,A,paid,{MARCH}\n")
    assert [event for event in read(path) if isinstance(event, Refund)] == [Refund("1", MARCH)]


def test_unpaid_orders_wait_and_woocommerce_statuses_are_understood(read, write, report):
    statuses = ["wc-completed", "wc-cancelled", "Failed", "Pending payment", "wc-checkout-draft"]
    rows = "".join(f"{order},I{order},{status}\n" for order, status in enumerate(statuses))
    events = read(write("order,item,order status\n" + rows))
    kinds = [(type(event), event.order_id) for event in events]
    assert kinds == [(Purchase, "0"), (Purchase, "1"), (Refund, "1")]
    assert report.left_out["status is not that of a sale"].count == 3


def test_a_bare_status_drops_its_line_and_cancels_no_order(read, write):
    path = write(f"order,item,status,date\n1,A,shipped,{MARCH}\n1,B,Cancelled,{MARCH}\n")
    assert read(path) == [Purchase("1", MARCH, ["A"])]
    assert read_history(path)[1].taken == {"order lines": 1}
    assert Refund("1", MARCH) in read(path, column=("status=status",))


@pytest.mark.parametrize("null", ["NULL", r"\N"])
def test_a_databases_null_is_an_empty_cell(read, write, report, null):
    rows = f"1,{null},A,{null},{MARCH}\n{null},c7,B,1,{MARCH}\n2,c7,{null},1,{MARCH}\n"
    events = read(write(HEADER + rows))
    assert events == [Purchase("1", MARCH, ["A"]), Purchase("2", MARCH, [null], [], "c7")]
    assert list(report.left_out) == ["order is empty"]
    assert not read_catalogue(write(f"sku,name,category\nA,Tea,{null}\n"))["A"].category


def test_an_item_with_no_stock_is_unavailable(write):
    catalogue = read_catalogue(write("sku,stock\nA,0\nB,12\n"))
    assert [catalogue[item].available for item in "AB"] == [False, True]


def test_orders_describe_their_items_as_of_the_latest_sale(read, write):
    rows = f"1,A,New,2,{MARCH}\n2,A,Old,1,{MARCH - 1}\n3,B,Undated,,\n"
    updates = read(write("order,sku,description,price,date\n" + rows))[3:]
    assert updates == [ItemUpdate("B", 0, name="Undated"), ItemUpdate("A", MARCH, "New", price=2)]


def test_a_buyers_name_is_not_taken_for_the_items(read, write):
    assert len(read(write("order,name,sku\n1,Ann Example,A\n"))) == 1


def test_ratings(read, write, report):
    path = write(f"userId,movieId,rating,timestamp\n1,A,8,{MARCH}\n1,B,11,{MARCH}\n,A,8,{MARCH}\n")
    assert read(path, rating_scale="0-10") == [Signal("1", "A", MARCH, 42)]
    assert sum(counts(report).values()) == 2
    history, _ = read_history(path, FileOptions(rating_scale="0-10"))
    assert history.feedback.kinds.tolist() == [42]


def test_a_catalogue(write):
    path = write(
        "id;Title;Category;Price;In stock?;weight;code;organic;gtin\n"
        "A;Tea;Drinks;6,50;yes;0,35;007;TRUE;4006381333931\nB;;;n/a;0;;;;\n"
    )
    tea, other = read_catalogue(path).values()
    assert (tea.name, tea.category, tea.price, tea.available) == ("Tea", "Drinks", 6.5, True)
    assert tea.attributes == {
        "weight": 0.35,
        "code": "007",
        "organic": True,
        "gtin": "4006381333931",
    }
    assert (other.price, other.available, other.attributes) == (None, False, {})
    with pytest.raises(CobuyError, match="catalogue"):
        read_history(path)


def test_a_catalogues_totals_are_no_items(read, write, report):
    path = write("sku,name,price\nTOTAL,Toothpaste,2\nSubtotal,,2\nB,,3\nGrand Total:,,5\n")
    assert [update.item_id for update in read(path)] == ["TOTAL", "B"]
    assert report.left_out["row is a total"].count == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\n1,2\n", "--column order="),
        ("a.csv", "customer,item,price\nc,A,1\n", "among customer, item, price"),
        ("a.csv", "ref,item,price\n1,A,1\n2,A,1\n3,A,1\n", "--column order="),
        ("a.csv", "order,item,date\n1,A,soon\n", "nothing usable: timestamp"),
        ("a.csv", 'order,item\n1,"A\n2,B\n', "unbalanced quotes"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-12], "gzip"),
        ("a.xlsx", CLEAN, "workbook"),
        ("a.parquet", CLEAN, "Parquet"),
        ("a.json", '[{"order_id": 1},\n', "JSON"),
    ],
)
def test_an_unusable_file_gets_one_line(name, content, message, read, write):
    with pytest.raises(CobuyError, match=message) as caught:
        read(write(content, name))
    assert name in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_header_alone_is_an_empty_history(read, write):
    assert read(write(HEADER)) == []
    assert len(read_history(write(HEADER))[0].orders) == 0
