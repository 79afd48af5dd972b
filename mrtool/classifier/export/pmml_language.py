"""The operations of an export in PMML 4.4, where each definition is a derived field."""

import re
from collections.abc import Collection, Mapping, Sequence
from xml.sax.saxutils import escape, quoteattr

from mrtool.classifier.export.language import Case, Expression, Language, Operand, as_regex
from mrtool.dataset.values import BLANKS
from mrtool.errors import UsageError

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COMPARISONS = ("equal", "lessThan", "lessOrEqual", "greaterThan", "greaterOrEqual", "isIn")
_CUTS = {
    "trim_start": "^[{}]+",
    "trim_end": "[{}]+$",
    "leading": "[^{}].*$",
    "trailing": "^.*[^{}]",
    "before": "[{}].*$",
    "after": "^[^{0}]*[{0}]?",
}
"""What each way of cutting a text removes from it."""


def element(tag: str, /, *children: str, **attributes: object) -> Expression:
    """Return an XML element. Its attributes are escaped, and its children must have been."""
    listed = "".join(f" {name}={quoteattr(_checked(str(one)))}" for name, one in attributes.items())
    return Expression(f"<{tag}{_by_numbers(listed)}>{''.join(children)}</{tag}>")


def _checked(text: str) -> str:
    if _NOT_IN_XML.search(text):
        raise UsageError(
            f"XML cannot hold the control code in {text[:40]!r}; "
            "remove it from the training data, or give --format sql or python"
        )
    return text


def _content(text: str) -> str:
    """Return an element's text. Outside CDATA, PMML4S drops all before a `]` or an entity."""
    if re.search(r"[]<>&]", text) and text.isprintable() and "]]>" not in text:
        return f"<![CDATA[{text}]]>"
    return _by_numbers(escape(_checked(text)))


def _by_numbers(xml: str) -> str:
    """Spell unseen characters by their numbers, so that no parser or terminal acts on them."""
    if xml.isprintable():
        return xml
    return "".join(one if one.isprintable() else f"&#{ord(one)};" for one in xml)


def _in_brackets(characters: str) -> str:
    """Return some characters as they stand between the brackets of a regular expression."""
    escaped = re.sub(r"[-\[\]\\^]", r"\\\g<0>", characters)
    return "".join(one if one.isprintable() else rf"\x{{{ord(one):x}}}" for one in escaped)


class PmmlLanguage(Language):
    """The derived fields of a document that is being written, whose names avoid those `taken`."""

    def __init__(self, taken: Collection[str]) -> None:
        super().__init__()
        self._taken = taken
        self.fields: list[str] = []
        self.field_names: dict[Expression, str] = {}
        """The name of each field, by its reference."""
        self._has_result: Expression | None = None
        # PMML4S takes an empty constant for a missing value, so that text is worked out.
        nothing = self.call("replace", self.text("x"), self.text("x(y?)"), self.text("$1"))
        self._empty_text = self.define("empty", nothing, is_text=True)

    def start_outputs(self, has_result: Expression) -> list[str]:
        """Hand over the fields so far. Later ones may use the model's result, where it has one."""
        self._has_result = has_result
        derived, self.fields = self.fields, []
        return derived

    def define(
        self, hint: str, expression: Operand, *, is_text: bool = False, note: str = ""
    ) -> Expression:
        while (name := self.new_name(hint)) in self._taken:
            continue
        optype, data_type = ("categorical", "string") if is_text else ("continuous", "double")
        attributes = {"name": name, "optype": optype, "dataType": data_type}
        if note:
            attributes["displayName"] = note
        tag = "DerivedField"
        if self._has_result:
            tag, expression = "OutputField", self.call("if", self._has_result, expression)
            attributes |= {"feature": "transformedValue", "isFinalResult": "false"}
        self.fields.append(element(tag, self._xml(expression), **attributes))
        return self.reference(name)

    def reference(self, name: str) -> Expression:
        reference = element("FieldRef", field=name)
        self.field_names[reference] = name
        return reference

    def define_parsed(self, hint: str, digits: Expression) -> Expression:
        return self.define(hint, digits)  # a field's value is converted to its type

    def pause(self) -> None:
        """Do nothing, as PMML has no limit on fields."""

    def cell(self, column: str, *, wants_number: bool) -> tuple[Expression, Expression | None]:
        text = self.call("coalesce", self.reference(column), self.text(""))
        trimmed = self.cut("trim_end", self.cut("trim_start", text, BLANKS), BLANKS)
        return self.define(f"cell {column}", trimmed, is_text=True), None

    def text(self, value: str) -> Expression:
        if not value:
            return self._empty_text
        return element("Constant", _content(value), dataType="string")

    def call(self, function: str, *operands: Operand) -> Expression:
        if function in ("+", "and", "or", "max", "min", "coalesce") and len(operands) == 1:
            return self._xml(operands[0])
        if function == "coalesce":
            *cases, last = map(self._xml, operands)
            return self.choose([(self.call("isNotMissing", one), one) for one in cases], last)
        if function == "+" and len(operands) > 2:
            # The function `sum` would skip a missing value, so halves are added instead.
            half = (len(operands) + 1) // 2
            operands = (self.call("+", *operands[:half]), self.call("+", *operands[half:]))
        guard = {"mapMissingTo": "false"} if function in _COMPARISONS else {}
        return element("Apply", *map(self._xml, operands), function=function, **guard)

    def choose(self, cases: Sequence[Case], otherwise: Operand | None = None) -> Expression:
        rest = [] if otherwise is None else [self._xml(otherwise)]
        for condition, result in reversed(cases):
            rest = [self.call("if", condition, result, *rest)]
        return rest[0]

    def choose_class(self, cases: Sequence[tuple[Expression, int]], otherwise: int) -> Expression:
        """Find the least number of a case that is met, so that nothing is nested deeply."""
        if not cases:
            return self._xml(otherwise)
        results = [*(result for _, result in cases), otherwise]
        lowest = min(results)
        span = max(results) - lowest + 1
        # Each number has the case's position in its high part, and its result in the low.
        *numbers, last = (at * span + result - lowest for at, result in enumerate(results))
        met = (
            self.call("if", case[0], one, last) for case, one in zip(cases, numbers, strict=True)
        )
        return self.call("+", self.call("modulo", self.call("min", *met), span), lowest)

    def look_up(
        self, key: Expression, codes: Mapping[str, int], *, ignores_case: bool = False
    ) -> Expression:
        if ignores_case:
            key = self.define("lower", self.call("lowercase", key), is_text=True)
            codes = {text.lower(): code for text, code in codes.items()}
        return self.define("code", self.mapped(key, codes, "double"))

    def mapped(self, key: Expression, results: Mapping[str, object], data_type: str) -> Expression:
        """Return the result for a field's value, from a table."""
        rows = (
            element("row", element("key", _content(text)), element("result", _content(str(result))))
            for text, result in results.items()
        )
        pair = element("FieldColumnPair", field=self.field_names[key], column="key")
        table = element("InlineTable", *rows)
        return element("MapValues", pair, table, outputColumn="result", dataType=data_type)

    def is_like(self, text: Expression, *patterns: str) -> Expression:
        return self.call("matches", text, self.text(as_regex(patterns)))

    def replace(self, text: Expression, old: str, new: str) -> Expression:
        return self.call("replace", text, self.text(f"[{_in_brackets(old)}]"), self.text(new))

    def cut(self, how: str, text: Expression, characters: str) -> Expression:
        pattern = _CUTS[how].format(_in_brackets(characters))
        return self.call("replace", text, self.text(pattern), self.text(""))

    def _xml(self, operand: Operand) -> Expression:
        if isinstance(operand, str):
            return operand
        return element("Constant", repr(operand), dataType="double")
