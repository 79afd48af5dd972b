"""What people call their columns, and the words that they put in cells.

Names are compared without case, spaces, accents or punctuation, so `Order ID`, `order_id` and
`OrderId` are one name. The lists have English, German, French, Spanish and Italian words.
"""

import functools
import re
import unicodedata
from collections.abc import Sequence

TIME_OF_DAY = r",?[ T](?:at )?\d+:\d\d.*"
"""This is the part of a timestamp that follows its date."""
_QUANTITY = re.compile(r"[-+(\u2212]?[$€£]?\.?\d[\d.,:/\s-]*(?:[eE][-+]?\d+)?[%)]?")

# The words that names are made of, as alternatives of a regular expression.
_ID_WORDS = "id|no|nr|num|number|nummer|numero|key|code|codigo|codice|ref|reference|uuid"
_ORDER_WORDS = (
    "order|invoice|inv|transaction|trans|tran|txn|trx|tx|basket|receipt|bill|ticket|cart|check|"
    "sale|purchase|session|visit|bon|kassenbon|beleg|bestell|bestellung|auftrag|rechnung|"
    "transaktion|commande|facture|panier|vente|pedido|factura|venta|transaccion|ordine|scontrino"
)
_CUSTOMER_WORDS = "customer|cust|member|client|household|shopper|buyer|kunden?|cliente"
_USER_WORDS = "user|account|card|visitor|usuario"
_ITEM_WORDS = (
    "item|lineitem|menuitem|product|prod|article|artikel|produkt|produit|producto|prodotto|"
    "articulo|produto|sku|stock(?=code)|goods|ware|upc|ean|gtin|barcode|plu|asin|movie|book|dish"
)
_TEXT_WORDS = "description|desc|bezeichnung|beschreibung|designation|libelle|descripcion|arktx"
_NAME_WORDS = "name|title|label|text|details?|nom|nombre"
_ITEM_AFFIXES = f"{_ID_WORDS}|{_TEXT_WORDS}|{_NAME_WORDS}|purchased|bought|list"
_SHOP_WORDS = (
    "store|shop|branch|outlet|location|site|restaurant|till|register|terminal|"
    "filiale?n?|kassen?|markt|magasin|boutique|caisse|tienda|sucursal|caja|negozio|cassa"
)
_PRICE_WORDS = "price|preis|prix|precio|prezzo"
_OF = "(?:de|du|del|di)?"  # as in `Nom du produit`
_ID_OF = f"(?:(?:{_ID_WORDS}|n|cod){_OF})?"
_ID = f"(?:{_ID_WORDS})"
_LINE = "(?:(?:order|invoice|sales?)?(?:lines?|lineitems?|items?))?"  # as in `Order Lines/Product`
_SOLD = (
    "(?:order(?:ed)?|sales?|sold|selling|purchased?|transaction|product|item|line|net|netto|gross|"
    "brutto|bestell|verkaufs?|artikel|vendue?|commandee|vendidas?|venta|ht|ttc|eur|usd|gbp)*"
)

# Whole names.
_ORDER = (
    rf"tid|vbeln|incrementid|(?:sales|billing)doc(?:ument)?|doc(?:ument)?{_ID}|ordername|"
    rf"(?:sales|pos|{_ID_OF})(?:{_ORDER_WORDS})s?{_ID}?|.*(?:order|invoice|receipt|basket){_ID}"
)
_CUSTOMER = rf"{_ID_OF}(?:{_CUSTOMER_WORDS}|{_USER_WORDS}){_ID}?"
_ITEM = (
    rf"{_LINE}(?:(?:{_ITEM_AFFIXES}|cod){_OF})?(?:{_ITEM_WORDS})s?(?:{_ITEM_AFFIXES})?|"
    rf"artnr|matnr|{_TEXT_WORDS}"
)
_ITEM_LIST = (
    rf".*(?:{_ITEM_WORDS})(?:s|s?list|sets?)(?:{_ITEM_AFFIXES})?|baskets?|transactions?|purchases|"
    "carts?|warenkorb|paniers?|cesta|carrito|carrello"
)
_QUESTION = "q|question|answer|response|frage|antwort|pregunta"
_ROW_NUMBER = "id|no|nr|index|idx|row(?:id|no|num|number|names?)?|unnamed0|indexlevel0"
_TOTAL = "(?:grand|sub)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|totale|totaal"

# The names that suggest each role, for `rank`. Each pattern is likelier than the next.
MEDIA = (rf"(?:movie|film|artist|track|song|album|game|anime)(?:{_ITEM_AFFIXES})?|isbn",)
LIKELY_ITEMS = (rf"(?!.*(?:{_TEXT_WORDS}))(?:{_ITEM})", _ITEM)
ITEMS = (
    *LIKELY_ITEMS,
    *MEDIA,
    rf".*sku|(?:material|part|listing|variant|service)(?:{_ITEM_AFFIXES})?",
    rf"{_LINE}(?:{_NAME_WORDS})|code|codigo|ref|reference|referencia",
)
CODES = (rf"(?:{_ID}|cod).*|.*(?:{_ID}|sku|upc|ean|gtin|plu|asin|isbn)",)
DESCRIPTIONS = (rf"(?:{_TEXT_WORDS}|{_NAME_WORDS}).*|.*(?:{_TEXT_WORDS}|{_NAME_WORDS})",)
LINE_NUMBERS = (rf".*(?:line|lineitem|orderitem|details?|pos|position|seq|ligne|linea)s?{_ID}?",)
QUANTITIES = (
    rf"{_LINE}{_SOLD}(?:quantity|qty|menge|anzahl|quantite|qte|cantidad|quantita){_SOLD}|kwmeng",
    rf"{_SOLD}(?:units|unidades|pieces|pcs|stuck|stk|productuomqty|totalquantity){_SOLD}|count",
)
PRICES = (
    rf"{_LINE}{_SOLD}(?:(?:unit|einzel|stuck)(?:{_PRICE_WORDS})|"
    rf"(?:{_PRICE_WORDS})(?:each|(?:per)?unit(?:aire|ario)?)){_SOLD}|netpr",
    rf"(?!gross){_LINE}{_SOLD}(?:{_PRICE_WORDS}){_SOLD}",
    rf"{_SOLD}(?:{_PRICE_WORDS})|itemcost|retail(?:price)?|pvp",
)
_AMOUNT = (
    rf"{_LINE}{_SOLD}(?:(?:sub)?total|row|ext(?:ended)?|gesamt|positions|amount|value|sales|"
    rf"revenue|umsatz|betrag|wert|summe|montant|importe)(?:{_PRICE_WORDS}|amount|total|value|"
    rf"sales|betrag|wert|ligne|linea)?{_SOLD}|netwr|(?:{_PRICE_WORDS})total"
)
VALUES = (rf"(?=.*(?:line|item|net))(?:{_AMOUNT})", rf"(?!order|transaction)(?:{_AMOUNT})")
RATINGS = (r".*(?:rating|stars|score|plays|playcount)",)
MEASURES = (
    *QUANTITIES,
    rf".*(?:{_PRICE_WORDS}|total|amount|cost|discount|tax|profit|quantity|qty).*|{_AMOUNT}",
    *RATINGS,
)
WEIGHTS = (r"n|counts?|cnt|freq|frequency|weight|times|occurrences|anzahl|haufigkeit|effectif",)
COUNTS = (
    *QUANTITIES,
    rf"{_SOLD}(?:n|nb|nbre|nombre|anz|cnt|count|qt|qta|qnty?|quant|cant|stck|mge){_SOLD}",
)
"""These only hint at a number of things, so the cells have to bear them out."""
CUSTOMERS = (
    rf"{_ID_OF}(?:{_CUSTOMER_WORDS})(?:unique)?{_ID}|{_ID}{_OF}(?:{_CUSTOMER_WORDS})|kunnr",
    rf"{_ID_OF}(?:{_CUSTOMER_WORDS})|(?:{_CUSTOMER_WORDS}|billing)?email(?:billing)?|soldtoparty",
    rf"(?:{_CUSTOMER_WORDS}|user)name|loyalty(?:card)?{_ID}?|{_CUSTOMER}",
)
SHOPS = (rf"(?:sales|pos|{_ID_OF})(?:{_SHOP_WORDS})(?:{_ID}|name|nbr)?|posid",)
DAYS = (r".*(?:date|datum|fecha)|(?:business|order|sales?)?(?:day|week|month|year|tag|jour|dia)",)
TIMES = (*DAYS, r".*(?:time|timestamp|hour)")
ORDER_TIMES = (rf".*(?:{_ORDER_WORDS}|creat|placed|business).*",)
LATER_TIMES = (
    r".*(?:ship|deliver|dispatch|fulfil|due|requir|paid|pay|sent|clos|updat|modif|approv|"
    r"liefer|versand|zahl|livraison|expedi|envio|entrega).*",
)
UNRELATED_TIMES = (r".*(?:birth|dob|geburt|expir|signup|regist|join|since|cancel|refund|return).*",)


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


def rank(name: str, patterns: Sequence[str]) -> int:
    """Return how strongly a name suggests a role, which is 0 if it matches none of its patterns.

    >>> [rank(name, QUANTITIES) for name in ("qty_sold", "Units", "Qty returned")]
    [2, 1, 0]
    """
    matching = (at for at, pattern in enumerate(patterns) if _matches(pattern, name))
    return len(patterns) - next(matching, len(patterns))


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


def split_number(name: str) -> tuple[str, int] | None:
    """Return the stem and the number of a name that ends in its only number, or else None.

    >>> split_number("Item 3")
    ('item', 3)
    """
    parts = re.fullmatch(r"(\D*)([0-9]{1,9})", simplify(name))
    return (parts[1], int(parts[2])) if parts else None


def numbered(stem: str, count: int) -> list[str]:
    """Return names such as `column1`, `column2` and so on."""
    return [f"{stem}{number}" for number in range(1, count + 1)]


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
    return re.sub(TIME_OF_DAY, "", cell)


def strip_unit(cell: str) -> str:
    """Return a quantity without its unit.

    >>> strip_unit("-1 Stk."), strip_unit("2,5kg")
    ('-1', '2,5')
    """
    return re.sub(r"(?<=[\d)-])\s*[^\W\d][\w.()]*$", "", cell)


def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, simplify(name)) is not None
