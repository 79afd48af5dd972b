"""What people call their columns, and the words that they put in cells."""

import functools
import re
import unicodedata

TRUE_WORDS = ("true", "t", "yes", "y", "x", "wahr", "ja", "vrai", "oui", "verdadero", "si", "sí")
FALSE_WORDS = ("false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso")
ABSENT_WORDS = ("na", "n/a", "nan", "null", "none", "#n/a", "<na>", "\\n", "-", ".")
"""They mean that a number is missing. Among names they are names."""

_NUMBERING = "id|no|nr|num|number|nummer|key|code|ref|reference|uuid"
_ORDERS = (
    "order|invoice|inv|transaction|trans|tran|txn|trx|tx|basket|receipt|bill|ticket|cart|check|"
    "sale|purchase|session|visit|bon|kassenbon|beleg|bestell|bestellung|auftrag|rechnung|"
    "transaktion|commande|facture|panier|pedido|factura|ordine|scontrino"
)
_PARTIES = "customer|cust|user|member|client|account|household|card|shopper|visitor|kunden?|cliente"
_ITEMS = (
    "item|lineitem|menuitem|product|prod|article|artikel|produkt|produit|producto|prodotto|"
    "articulo|produto|sku|stock(?=code)|goods|ware|upc|ean|gtin|barcode|plu|asin|movie|book|dish"
)
_NAMING = f"{_NUMBERING}|name|description|desc|title|label|purchased|bought|list|bezeichnung"
_ORDER = rf"tid|(?:sales|pos|{_NUMBERING})?(?:{_ORDERS})s?(?:{_NUMBERING})?"
_ITEM = rf"(?:{_NAMING})?(?:{_ITEMS})s?(?:{_NAMING})?|description|bezeichnung"
_LISTS = "baskets?|transactions?|purchases"
_TOTAL = "(?:grand|sub)?totals?|sum|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|totale|totaal"
_ROW = "id|no|nr|index|idx|row(?:id|no|num|number|names?)?|unnamed0|indexlevel0"
_OCCASION = r".*(?:date|datum|day|fecha)|(?:store|shop|branch|till|register|filiale|kasse).*"
_QUANTITY = re.compile(r"[-+(\u2212]?[$€£]?\.?\d[\d.,:/\s-]*(?:[eE][-+]?\d+)?[%)]?")


def folded(name: str) -> str:
    """A column's name as it is compared."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


@functools.lru_cache(4096)  # a wide table asks for each name dozens of times
def squashed(name: str) -> str:
    """The same without spaces, accents or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def names_order(name: str) -> bool:
    return _is(_ORDER, name)


def names_party(name: str) -> bool:
    """Such as a customer, who may have many baskets."""
    return _is(rf"(?:{_PARTIES})(?:{_NUMBERING})?", name)


def names_item(name: str) -> bool:
    return _is(_ITEM, name)


def names_items(name: str) -> bool:
    """Whether it promises several in a cell."""
    return _is(rf".*(?:{_ITEMS})(?:s|s?list|sets?)(?:{_NAMING})?|{_LISTS}", name)


def names_question(name: str) -> bool:
    return _is("q|question|answer|response|frage|antwort|pregunta", name)


def names_quantity(name: str) -> bool:
    return _is("quantity|qty|units|menge|anzahl|quantite|cantidad|quantita", name)


def names_row(name: str) -> bool:
    return _is(_ROW, name) or name.strip() == "#"


def names_id(name: str) -> bool:
    """Whether it names an id of any kind. `paid` does not."""
    ends_in_id = re.search(r"(?:[\W_][iI][dD]|[a-z]I[dD])$", name.strip())
    return bool(ends_in_id) or names_row(name) or names_order(name) or names_party(name)


def says_id(name: str) -> bool:
    """Whether it ends in a word such as `id` or `no`."""
    return _is(rf".*(?:{_NUMBERING})", name)


def names_occasion(name: str) -> bool:
    """A day or a shop, within which receipts may be numbered afresh."""
    return _is(_OCCASION, name)


def numbered(name: str) -> tuple[str, int] | None:
    """The stem and the number of a name such as `Item 3`."""
    parts = re.fullmatch(r"(\D*)([0-9]{1,9})", squashed(name))
    return (parts[1], int(parts[2])) if parts else None


def is_total(cell: str) -> bool:
    return _is(_TOTAL, cell)


def is_code(cell: str) -> bool:
    """Whether it is one word with a digit in it, as most ids are."""
    return " " not in cell and any(map(str.isdigit, cell))


def is_missing(cell: str) -> bool:
    return cell in ("", "?") or cell.lower() in ABSENT_WORDS


def is_flag(cell: str) -> bool:
    return cell.lower() in _FLAGS


def is_quantity(cell: str) -> bool:
    """Whether it looks like a number, a date or a time."""
    return _QUANTITY.fullmatch(cell) is not None


_FLAGS = {*TRUE_WORDS, *FALSE_WORDS, "0", "1", "0.0", "1.0", "0,0", "1,0"}


def without_time(cell: str) -> str:
    return re.sub(r"[ T]\d+:\d\d.*", "", cell)


def _is(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, squashed(name)) is not None
