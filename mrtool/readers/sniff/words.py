"""What people call their columns, and the words that they put in cells.

Names are compared without case, spaces, accents or punctuation, so `Order ID`, `order_id` and
`OrderId` are one name. The lists have English, German, French, Spanish and Italian words.
"""

import functools
import re
import unicodedata

_QUANTITY = re.compile(r"[-+(\u2212]?[$€£]?\.?\d[\d.,:/\s-]*(?:[eE][-+]?\d+)?[%)]?")

# The words that names are made of, as alternatives of a regular expression.
_ID_WORDS = "id|no|nr|num|number|nummer|key|code|ref|reference|uuid"
_ORDER_WORDS = (
    "order|invoice|inv|transaction|trans|tran|txn|trx|tx|basket|receipt|bill|ticket|cart|check|"
    "sale|purchase|session|visit|bon|kassenbon|beleg|bestell|bestellung|auftrag|rechnung|"
    "transaktion|commande|facture|panier|pedido|factura|ordine|scontrino"
)
_CUSTOMER_WORDS = (
    "customer|cust|user|member|client|account|household|card|shopper|visitor|kunden?|cliente"
)
_ITEM_WORDS = (
    "item|lineitem|menuitem|product|prod|article|artikel|produkt|produit|producto|prodotto|"
    "articulo|produto|sku|stock(?=code)|goods|ware|upc|ean|gtin|barcode|plu|asin|movie|book|dish"
)
_ITEM_AFFIXES = f"{_ID_WORDS}|name|description|desc|title|label|purchased|bought|list|bezeichnung"

# Whole names.
_ORDER = rf"tid|(?:sales|pos|{_ID_WORDS})?(?:{_ORDER_WORDS})s?(?:{_ID_WORDS})?"
_CUSTOMER = rf"(?:{_CUSTOMER_WORDS})(?:{_ID_WORDS})?"
_ITEM = rf"(?:{_ITEM_AFFIXES})?(?:{_ITEM_WORDS})s?(?:{_ITEM_AFFIXES})?|description|bezeichnung"
_ITEM_LIST = (
    rf".*(?:{_ITEM_WORDS})(?:s|s?list|sets?)(?:{_ITEM_AFFIXES})?|baskets?|transactions?|purchases"
)
_QUESTION = "q|question|answer|response|frage|antwort|pregunta"
_UNITS = "(?:lineitem)?(?:quantity|qty|units|menge|anzahl|quantite|cantidad|quantita)(?:ordered)?"
_ROW_NUMBER = "id|no|nr|index|idx|row(?:id|no|num|number|names?)?|unnamed0|indexlevel0"
_DAY_OR_SHOP = r".*(?:date|datum|day|fecha)|(?:store|shop|branch|till|register|filiale|kasse).*"
_TOTAL = "(?:grand|sub)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|totale|totaal"


def fold_case(name: str) -> str:
    """Return a name trimmed and in lower case, with Unicode's compatibility forms made plain."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


@functools.lru_cache(4096)  # a wide table asks for each name dozens of times
def simplify(name: str) -> str:
    """Return a name in lower case, without spaces, accents or punctuation.

    >>> simplify("Quantité (kg)")
    'quantitekg'
    """
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def is_order_name(name: str) -> bool:
    """Tell whether a name is such as `order_id`, `InvoiceNo`, `Receipt` or `tid`."""
    return _matches(_ORDER, name)


def is_customer_name(name: str) -> bool:
    """Tell whether a name is such as `user_id` or `Member`, one who may have many baskets."""
    return _matches(_CUSTOMER, name)


def is_item_name(name: str) -> bool:
    """Tell whether a name is such as `product`, `SKU`, `Item name` or `Description`."""
    return _matches(_ITEM, name)


def is_item_list_name(name: str) -> bool:
    """Tell whether a name promises several items in a cell, as `items` and `basket` do."""
    return _matches(_ITEM_LIST, name)


def is_question_name(name: str) -> bool:
    """Tell whether a name is such as `Q` or `answer`, the stem of a survey's columns."""
    return _matches(_QUESTION, name)


def is_units_name(name: str) -> bool:
    """Tell whether a name is such as `quantity` or `qty`."""
    return _matches(_UNITS, name)


def is_row_number_name(name: str) -> bool:
    """Tell whether a name is such as `id`, `#`, `row_no` or pandas's `Unnamed: 0`."""
    return _matches(_ROW_NUMBER, name) or name.strip() == "#"


def is_id_name(name: str) -> bool:
    """Tell whether a name is that of an id of any kind: a row's, an order's or anything else's.

    >>> [is_id_name(name) for name in ("shop_id", "PatientID", "Receipt", "paid")]
    [True, True, True, False]
    """
    if re.search(r"(?:[\W_][iI][dD]|[a-z]I[dD])$", name.strip()):
        return True
    return is_row_number_name(name) or is_order_name(name) or is_customer_name(name)


def has_id_suffix(name: str) -> bool:
    """Tell whether a name ends in a word such as `id`, `no` or `code`."""
    return _matches(rf".*(?:{_ID_WORDS})", name)


def is_day_or_shop_name(name: str) -> bool:
    """Tell whether a name is such as `Date` or `store_no`, within which receipts may start at 1."""
    return _matches(_DAY_OR_SHOP, name)


def split_number(name: str) -> tuple[str, int] | None:
    """Return the stem and the number of a name that ends in its only number, or else None.

    >>> split_number("Item 3")
    ('item', 3)
    """
    parts = re.fullmatch(r"(\D*)([0-9]{1,9})", simplify(name))
    return (parts[1], int(parts[2])) if parts else None


def is_total(cell: str) -> bool:
    """Tell whether a cell is such as `Total`, `Subtotal` or `Grand total:`."""
    return _matches(_TOTAL, cell)


def is_code(cell: str) -> bool:
    """Tell whether a cell is one word with a digit in it, as ids such as `1042` and `A-17` are."""
    return " " not in cell and any(map(str.isdigit, cell))


def is_quantity(cell: str) -> bool:
    """Tell whether a cell looks like a number, a date or a time: `£2.50`, `1/5/24` or `08:30`."""
    return _QUANTITY.fullmatch(cell) is not None


def strip_time(cell: str) -> str:
    """Return a date without its time of day.

    >>> strip_time("2024-05-01 08:30:00")
    '2024-05-01'
    """
    return re.sub(r"[ T]\d+:\d\d.*", "", cell)


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, simplify(name)) is not None
