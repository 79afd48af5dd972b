"""Order lines in the shapes in which shops' systems export them."""

import random
from datetime import datetime, timedelta

import pytest

from mrtool.api.run import start_run
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.readers.ambiguity import AmbiguousInputError, to_keywords
from mrtool.readers.prepare import prepare
from tests.support.inputs import as_csv, read, save_file

PRODUCTS = ["green tea", "jam", "rye bread", "eggs", "milk", "salt, fine", "ham", "figs", "oats"]
ROLES = {
    "#": "id_columns",
    "*": "item_columns",
    "N": "name_column",
    "Q": "quantity_column",
    "P": "price_column",
    "V": "value_column",
    "T": "time_columns",
    "C": "customer_column",
}
# Each column is `header=field`, and then any mark of the role that it must get.
# A field that starts with ^ is filled only on the first line of an order.
EXPORTS = {
    "Shopify": "Name=hash #|Email=email C|Paid at=^later|Subtotal=^total|Total=^total|"
    "Created at=stamp T|Lineitem quantity=qty Q|Lineitem name=name *|Lineitem price=price P|"
    "Lineitem sku=some_sku|Billing Name=^person|Id=^order|Receipt Number=empty|Location=^shop",
    "WooCommerce": "Order Number=order #|Order Date=stamp T|Email (Billing)=email C|"
    "Order Total Amount=total|SKU=sku *|Item #=line|Item Name=name N|Quantity=qty Q|"
    "Item Cost=price P",
    "WooCommerce's table": "order_item_id=row|order_id=order #|product_id=code *|variation_id=zero|"
    "customer_id=customer C|date_created=stamp T|product_qty=qty Q|product_net_revenue=value V",
    "Amazon": "amazon-order-id=uuid #|merchant-order-id=empty|order-item-id=row|"
    "last-updated-date=later|purchase-date=stamp T|product-name=name N|sku=sku *|asin=code|"
    "quantity-purchased=qty Q|quantity-shipped=zero|item-price=value V|item-tax=tax",
    "Square": "Date=date T|Time=clock T|Category=kind|Item=name *|Qty=qty Q|Price Point Name=word|"
    "SKU=some_sku|Gross Sales=dollars|Net Sales=dollars V|Tax=tax|Transaction ID=uuid #|"
    "Payment ID=uuid|Location=shop|Customer ID=customer C|Customer Name=person|Count=qty",
    "Toast": "Location=shop|Order Id=uuid #|Order #=receipt|Sent Date=later|Order Date=stamp T|"
    "Check Id=check|Item Selection Id=row|Item Id=code *|SKU=empty|Menu Item=name N|"
    "Menu Group=kind|Gross Price=value|Net Price=value V|Qty=qty Q|Void?=flag",
    "Lightspeed": "Date=stamp T|Receipt Number=order #|Customer Code=customer C|Quantity=qty Q|"
    "Subtotal=value V|Sales Tax=tax|Details=name N|Register=shop|User=word|Sku=sku *",
    "Etsy": "Sale Date=date T|Item Name=name *|Buyer=person C|Quantity=qty Q|Price=price P|"
    "Item Total=value V|Transaction ID=row|Date Shipped=later|Order ID=order #|SKU=some_sku",
    "Odoo": "Order Reference=hash #|Customer=person C|Order Date=stamp T|Total=total|"
    "Order Lines/Product=name *|Order Lines/Quantity=qty Q|Order Lines/Unit Price=price P",
    "SAP": "Sales Document=order #|Item=tens|Material=code *|Description=name N|"
    "Order Quantity=qty Q|Net Value=value V|Sold-to party=customer C|Document Date=date T",
    "SAP's table": "VBELN=order #|POSNR=tens|MATNR=code *|ARKTX=name N|KWMENG=qty Q|NETWR=value V",
    "Magento": "item_id=row|increment_id=order #|sku=sku *|name=name N|qty_ordered=qty Q|"
    "qty_refunded=zero|price=price P|row_total=value V|grand_total=total",
    "Instacart": "order_id=order #|product_id=code *|add_to_cart_order=line|reordered=flag",
    "Olist": "order_id=uuid #|order_item_id=line|product_id=sku *|seller_id=kind|"
    "shipping_limit_date=later T|price=price P|freight_value=tax",
    "Superstore": "Row ID=row|Order ID=uuid #|Order Date=date T|Ship Date=later|"
    "Customer ID=customer C|Customer Name=person|Product ID=sku *|Category=kind|"
    "Product Name=name N|Sales=value V|Quantity=qty Q|Discount=zero|Profit=tax",
    "The Complete Journey": "household_id=customer C|store_id=shop|basket_id=order #|"
    "product_id=code *|quantity=qty Q|sales_value=value V|transaction_timestamp=stamp T",
    "a bakery": "Date=date T|Time=clock T|Transaction=order #|Item=name *",
    "German": "Belegdatum=date T|Uhrzeit=clock T|Bon-Nr.=order #|Pos=line|Art.-Nr.=code *|"
    "Artikelbezeichnung=name N|Menge=qty Q|Einzelpreis=euros P|Gesamtpreis=value V|"
    "Kundennummer=customer C|Lagerbestand=zero",
    "French": "N° de commande=order #|Date=date T|Code client=customer C|Référence=sku *|"
    "Désignation=name N|Qté=qty Q|Prix unitaire HT=euros P|Montant HT=value V",
    "Spanish": "Nº Pedido=order #|Fecha=date T|ID Cliente=customer C|Código de producto=sku *|"
    "Descripción=name N|Cantidad=qty Q|Precio unitario=price P|Importe=value V",
    "an unnamed product": "order_id=order #|n=line|drug=name *|qty_sold=qty Q|unit_price=price P|"
    "x=value V|paid=flag|region=shop",
    "an unnamed order": "Slip No=order #|CustomerID=customer C|Product=name *",
    "ratings": "userId=order #C|movieId=code *|rating=qty|timestamp=row",
    "listening": "user=uuid #C|played_at=later T|artist=name *",
}


def make_lines(orders=60):
    generator = random.Random(0)
    lines = []
    for order in range(orders):
        time = datetime(2024, 5, 13, 8) + timedelta(days=3 * order // orders, seconds=20 * order)
        customer = generator.randrange(20)
        products = generator.sample(range(len(PRODUCTS)), generator.randint(1, 4))
        for line, product in enumerate(products, 1):
            quantity, price = generator.choice([1, 1, 2, 3]), 1.25 + product
            of_order = {
                "order": 5000 + order,
                "hash": f"#{1001 + order}",
                "uuid": f"A{order * 7919 % 10007}-x",
                "receipt": 1 + order % (orders // 3),
                "check": f"{order}-{line // 3}",
                "date": time.date(),
                "clock": time.time(),
                "stamp": time,
                "scanned": time + timedelta(seconds=line),
                "later": time + timedelta(days=line),
                "customer": 700 + customer,
                "email": f"c{customer}@example.org",
                "person": f"Ann {chr(65 + customer)}",
                "shop": "North",
                "total": 50.5 + order,
            }
            of_line = {
                "row": 90000 + len(lines),
                "line": line,
                "tens": 10 * line,
                "name": PRODUCTS[product],
                "code": 310 + 7 * product,
                "sku": f"K-{product}",
                "some_sku": f"K-{product}" if product % 3 else "",
                "kind": ["food", "drink"][product % 2],
                "qty": quantity,
                "price": price,
                "euros": f"{price} €".replace(".", ","),
                "value": price * quantity,
                "dollars": f"${price * quantity}",
                "tax": round(price * quantity / 7, 2),
                "flag": generator.randrange(2),
            }
            firsts = {f"^{field}": cell if line == 1 else "" for field, cell in of_order.items()}
            lines.append(of_order | of_line | firsts | {"zero": 0, "empty": "", "word": "Regular"})
    return lines


def save_export(tmp_path, shape, lines):
    """Write some lines in a shape. Return the path, and the columns that have each role."""
    fields, roles = {}, {role: [] for role in ROLES.values()}
    for column in shape.split("|"):
        header, _, rest = column.partition("=")
        fields[header], _, marks = rest.partition(" ")
        for mark in marks:
            roles[ROLES[mark]].append(header)
    rows = [[line[field] for field in fields.values()] for line in lines]
    return save_file(tmp_path, as_csv([list(fields), *rows])), roles


def plan_of(path, **options):
    with start_run(RunOptions.from_keywords({"workers": 1})) as runner:
        return prepare(path, ReadOptions.from_keywords(options), runner, keep_details=True).plan


def first_choice(path, **options):
    with pytest.raises(AmbiguousInputError) as raised:
        read(path, **options)
    return to_keywords(next(iter(raised.value.choices.values())))


def baskets_of(lines, *fields):
    baskets = {}
    for line in lines:
        baskets.setdefault(tuple(line[field] for field in fields), {})[line["name"]] = None
    return list(map(list, baskets.values()))


@pytest.mark.parametrize("system", EXPORTS)
def test_an_export_needs_no_option(tmp_path, system):
    path, roles = save_export(tmp_path, EXPORTS[system], make_lines())
    plan = plan_of(path)
    found = {role: getattr(plan, role) or () for role in roles}
    assert {k: [v] if isinstance(v, str) else list(v) for k, v in found.items()} == roles


@pytest.mark.parametrize("system", ["Amazon", "Etsy", "Magento", "Olist", "SAP", "Superstore"])
@pytest.mark.parametrize("sort_by", ["name", "tax"])
def test_the_lines_may_be_in_any_order(tmp_path, system, sort_by):
    lines = sorted(make_lines(), key=lambda line: line[sort_by])
    path, roles = save_export(tmp_path, EXPORTS[system], lines)
    plan = plan_of(path)
    assert [*plan.id_columns, *plan.item_columns] == roles["id_columns"] + roles["item_columns"]


@pytest.mark.parametrize("orders", [60, 1500])
@pytest.mark.parametrize("time", ["date", "scanned"])
def test_receipts_that_start_again_take_one_question(tmp_path, orders, time):
    lines = make_lines(orders)
    shape = f"Receipt=receipt|When={time}|Ship date=later|Outlet=shop|SKU=sku|Item=name"
    path, _ = save_export(tmp_path, shape, lines)
    assert read(path, **first_choice(path)) == baskets_of(lines, "order")


@pytest.mark.parametrize("extra", ["", "|transaction_id=row"])
def test_a_customer_has_a_basket_for_each_day(tmp_path, extra):
    lines = make_lines()
    path, _ = save_export(tmp_path, "member=customer|time=scanned|item=name" + extra, lines)
    assert read(path, **first_choice(path)) == baskets_of(lines, "customer", "date")


def test_an_id_on_first_lines_only_is_filled_down(tmp_path):
    lines = make_lines()
    path, _ = save_export(tmp_path, "Order Reference=^hash|Order Lines/Product=name", lines)
    assert read(path, **first_choice(path)) == baskets_of(lines, "order")


def test_codes_that_go_missing_after_the_sample_are_not_the_items(tmp_path):
    lines = make_lines(600)
    for line in lines[1200:]:
        line["sku"] = line["some_sku"]
    path, _ = save_export(tmp_path, "order=order|sku=sku|product=name", lines)
    assert read(path) == baskets_of(lines, "order")


def test_options_choose_between_codes_and_names(tmp_path):
    path, _ = save_export(tmp_path, "order=order|pos=line|k=sku|product=name", make_lines())
    assert plan_of(path, name_column="product").item_columns == ("k",)
    path, _ = save_export(tmp_path, "order=order|sku=sku|product=name", make_lines())
    assert plan_of(path, item_column="sku").name_column is None


def test_columns_that_are_constant_within_orders_are_kept(tmp_path):
    path, _ = save_export(tmp_path, EXPORTS["Superstore"] + "|Town=^shop", make_lines())
    assert plan_of(path, exclude_column="Discount").kept_columns == ("Customer Name", "Town")


def test_a_given_date_finds_its_time_of_day(tmp_path):
    path, _ = save_export(tmp_path, EXPORTS["a bakery"], make_lines())
    assert plan_of(path, time_column="date").time_columns == ("Date", "Time")


@pytest.mark.parametrize(
    ("option", "fault"), [("time_column", "not dates"), ("price_column", "not numbers")]
)
def test_a_column_must_be_fit_for_its_role(tmp_path, option, fault):
    path, _ = save_export(tmp_path, EXPORTS["Superstore"], make_lines())
    with pytest.raises(ValueError, match=f"Category cannot be .* {fault}"):
        plan_of(path, **{option: "Category"})


def test_shuffled_lines_with_an_unknown_id_are_no_table(tmp_path):
    lines = sorted(make_lines(), key=lambda line: line["tax"])
    path, _ = save_export(tmp_path, "Date=date|Docket=order|Product=name|Qty=qty", lines)
    assert read(path, **first_choice(path)) == baskets_of(lines, "order")
