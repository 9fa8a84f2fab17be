"""The spec format: every key, its type and what it means."""

import builtins
import keyword
import unicodedata
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, PrivateAttr, WithJsonSchema

from optest._base.documents import Located, OrInSchema, Section, Several
from optest._base.dtypes import DEFAULT_DTYPES, DIFFERENTIABLE, DTYPES, FLOATS, dtype_name, optional_among
from optest._base.errors import SpecFault, unknown
from optest._base.yaml_files import Dotted, Place, locate
from optest._spec.expressions import Expression
from optest._spec.functions import ADDRESS, Function

LEADING = "..."
LIKE = "like_"  # In a list of dtypes, and so in an id, {like: x} is like_x.
ATTR_TYPES = ("int", "float", "bool", "str", "ints", "floats", "dtype")
VALUE_CLASSES = (
    *("normal", "same_sign", "integers", "negative", "tiny", "wide", "large", "offset", "constant", "zeros"),
    *("ties", "zero_one", "few_zeros", "halves", "extreme", "midpoints", "axes", "near_axes"),
    *("nan_first", "nan_middle", "nan_last", "pos_inf", "neg_inf_row", "neg_inf_block", "nonfinite"),
)
_DEFAULT_FLOATS = [name for name in DEFAULT_DTYPES if name in FLOATS]
_NO_TOLERANCES = dict.fromkeys(
    ["atol", "rtol", "tol", "tolerance", "tolerances", "max_relative_error"],
    "there are no tolerances to set, as budgets are derived; `accuracy` takes facts about the op",
)


def _typed(parse: Any, *json_types: str) -> Any:
    return PlainValidator(parse), WithJsonSchema({"type": list(json_types)})


def _one_of(kind: str, names: tuple[str, ...]) -> Any:
    def parse(value: Any) -> str:
        if value not in names:
            raise ValueError(unknown(kind, value, names))
        return str(value)

    return PlainValidator(parse), WithJsonSchema({"enum": list(names)})


def _number(value: Any) -> Any:
    if isinstance(value, str):
        return Expression(value).single()
    if not isinstance(value, int | float):
        raise ValueError(f"{value!r} must be a number or an expression")
    return value


def _condition(value: Any) -> Any:
    if isinstance(value, str):
        return Expression(value).as_condition()
    if value not in (True, False):
        raise ValueError(f"{value!r} must be true, false or one condition, such as n > 2 and n < 9")
    return value


def _undotted(value: Any) -> Any:
    if isinstance(value, Dotted):
        raise ValueError(f"{value:.3f} is ambiguous: write {value:.0f} or {value:.0f}000")
    return value


def _worked_out(value: Any) -> Any:
    """An expression without names, such as 4 * 768, is the number that it comes to."""
    if not isinstance(value, str) or (value := Expression(value)).names:
        return value
    try:
        number = value({})
    except SpecFault as fault:
        raise ValueError(str(fault).removeprefix(f"{value.place}: ")) from None
    if not isinstance(number, int | float):
        raise ValueError(f"{value} must come to a number")
    return number


def _quantity(value: Any) -> Any:
    value = _worked_out(value)
    return value if isinstance(value, Expression) else _number(value)


def _extent(value: Any) -> Any:
    if value in (LEADING, "\N{HORIZONTAL ELLIPSIS}"):
        return LEADING
    if isinstance(value := _worked_out(_undotted(value)), Expression):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float) or value < 0 or value % 1 != 0:
        raise ValueError(f"{value!r} is no extent: give a whole number from 0 up, an expression or ...")
    return int(value)


def _code(value: Any) -> Function:
    return value if isinstance(value, Function) else Function(value)


def _fact(value: Any) -> Any:
    return Function(value) if isinstance(value, str) and ADDRESS.fullmatch(value.strip()) else _number(value)


def _fact_by_input(value: Any) -> Any:
    return {name: _fact(fact) for name, fact in value.items()} if isinstance(value, dict) else _fact(value)


def _identifier(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name!r} must be a Python name: letters, digits and _")
    return unicodedata.normalize("NFC", name)


def _label(value: Any) -> Any:
    return unicodedata.normalize("NFC", str(value)) if isinstance(value, str | int | float) else value


def _dtype(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r} must be the name of a dtype, such as float32")
    return dtype_name(value)


def _format(value: Any) -> int:
    if str(value) not in ("1", "1.0"):
        raise ValueError(f"this version of optest reads format 1, not {value!r}; a later one may")
    return 1


def _some(values: Any) -> Any:
    if not values:
        raise ValueError("must hold at least one")
    return values


def _pair(value: Any) -> Any:
    if not (isinstance(value, list) and len(value) == 2):
        raise ValueError("must be a list of two, as in [1, 8]")
    return value


def _exception(name: str) -> str:
    classes = {key: kind for key, kind in vars(builtins).items() if isinstance(kind, type)}
    names = [key for key, kind in classes.items() if issubclass(kind, Exception)]
    if name not in names:
        raise ValueError(unknown("exception", name, names))
    return name


def _by_name(value: Any) -> Any:
    """Names in a list, or with nothing after the colon, declare things with every default."""
    if isinstance(value, str):
        value = [value]
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        if len(set(value)) < len(value):
            raise ValueError("a name is listed twice")
        return {name: {} for name in value}
    return {name: {} if v is None else v for name, v in value.items()} if isinstance(value, dict) else value


class Like(Section):
    like: str = Field(description="The input, or dtype attr, whose dtype this follows.")


def _input_dtype(value: Any) -> Any:
    if isinstance(value, dict):
        return Like.model_validate(value)
    if value == []:
        raise ValueError("list at least one dtype")
    listed = value if isinstance(value, list) else [value]
    return [LIKE + Like.model_validate(one).like if isinstance(one, dict) else _dtype(one) for one in listed]


def _output_dtype(value: Any) -> Any:
    # A bare word that is not a dtype is checked later: it may name an attr.
    if isinstance(value, str):
        try:
            return dtype_name(value)
        except ValueError:
            value = {"like": value}
    return Like.model_validate(value)


Name = Annotated[str, AfterValidator(_identifier)]
Label = Annotated[str, Field(min_length=1), BeforeValidator(_label), OrInSchema({"type": "number"})]
Dtype = Annotated[str, *_typed(_dtype, "string")]
Dtypes = Annotated[Several[Dtype], AfterValidator(lambda names: list(dict.fromkeys(_some(names))))]
InputDtype = Annotated[Any, *_typed(_input_dtype, "string", "array", "object")]
OutputDtype = Annotated[Any, *_typed(_output_dtype, "string", "object")]
AttrType = Annotated[str, *_one_of("type", ATTR_TYPES)]
ValueClass = Annotated[str, *_one_of("value class", VALUE_CLASSES)]
Number = Annotated[Any, *_typed(_quantity, "number", "string")]
Condition = Annotated[Any, *_typed(_condition, "boolean", "string")]
Extent = Annotated[Any, *_typed(_extent, "integer", "string")]
Fact = Annotated[Any, *_typed(_fact, "boolean", "number", "string")]
Code = Annotated[Any, *_typed(_code, "string")]
Range = Annotated[list[Number], BeforeValidator(_pair)]
Bound = Annotated[int, Field(ge=0), BeforeValidator(_undotted)]
Bounds = Annotated[
    tuple[Bound, Bound | None],
    BeforeValidator(lambda value: [value, value] if isinstance(value, int) else _pair(value)),
    OrInSchema({"type": "integer"}),
]
_BY_NAME = BeforeValidator(_by_name), OrInSchema({"type": ["string", "array"], "items": {"type": "string"}})


class Accuracy(Section):
    ADVICE: ClassVar = _NO_TOLERANCES
    FLAGS: ClassVar = ["exact"]

    exact: Fact = Field(None, description="True where the op only moves or selects values, or rounds once.")
    exact_if_complex: bool | None = Field(
        None, description="False where `exact` holds for real numbers alone."
    )
    terms: Fact = Field(None, description="How many terms are reduced into one output element.")
    exact_sums: bool | None = Field(None, description="Small whole inputs are summed without rounding.")
    floor: Fact = Field(None, description="The size of intermediates that cancel in the result.")
    underflow: Fact = Field(None, description="The factor on an intermediate that may flush to zero.")
    grad_terms: Fact = Field(None, description="How many terms are reduced into one gradient element.")
    grad_floor: Annotated[Any, *_typed(_fact_by_input, "number", "string", "object")] = Field(
        None, description="Like floor, per unit of cotangent: one for all inputs, or a mapping by input."
    )


class Input(Section):
    ADVICE: ClassVar = {"shape": "shapes go in each case, under its inputs"}
    FLAGS: ClassVar = ["mutates"]

    grad: bool = Field(False, description="Its gradient is checked.")
    optional: bool = Field(False, description="It may be absent, and then arrives as None.")
    ragged: bool = Field(False, description="It arrives as optest.Ragged.")
    is_list: bool = Field(False, alias="list", description="It arrives as a list of arrays.")
    mutates: Condition = Field(False, description="The op changes it: true, or a condition on attrs.")
    alias: Several[Name] = Field([], description="Other names that calls may use for it.")
    dtype: InputDtype = Field(None, description="A dtype, {like: other} or a list of these; else the case's.")
    range: Range | None = Field(None, description="Its values lie in [low, high).")
    hermitian: bool = Field(
        False, description="Its lower triangle stands for a Hermitian matrix, whose halves share a gradient."
    )
    special: bool = Field(True, description="False keeps NaN and infinity out of it.")
    accuracy: Accuracy | None = Field(None, description="Facts about its contents after the op changes it.")


class Attr(Section):
    STAND_INS: ClassVar = {"type": "int"}

    type: Annotated[Several[AttrType], AfterValidator(_some)] = Field(
        description="Its type, or a list of the types it may have."
    )
    default: Any = Field(None, description="Its value when a call gives none. Without it, it is required.")
    choices: list[Any] = Field([], description="All of its valid values. The generator uses each.")
    tries: Several[Any] = Field([], alias="try", description="Values worth crossing with everything else.")
    alias: Several[Name] = Field([], description="Other names that calls may use for it.")

    @classmethod
    def from_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, dict | Attr):
            raise ValueError("an attr is declared as in {type: float, default: 1}")
        return data

    @property
    def required(self) -> bool:
        return "default" not in self.model_fields_set


class Output(Section):
    dtype: OutputDtype = Field(
        None, description="A dtype, or {like: an input or a dtype attr}; else the case's."
    )
    integer_dtype: Dtype | None = Field(None, description="Its dtype when the case's is not floating.")
    grad: bool | None = Field(None, description="It has a cotangent; true by default if it is floating.")
    is_list: bool = Field(False, alias="list", description="It is a list of arrays.")
    overwrites: Name | None = Field(None, alias="is", description="The input that it overwrites and is.")
    accuracy: Accuracy | None = Field(None, description="Facts that replace the op's for this output.")


class Count(Section):
    count: Number = Field(description="How many sequences share the first extent.")


def _lengths(value: Any) -> Any:
    return [_quantity(length) for length in value] if isinstance(value, list) else Count.model_validate(value)


class Tensor(Section):
    shape: list[Extent] | None = Field(None, description="Numbers, expressions, and ... for 0 to 4 extents.")
    strides: list[Bound] | None = Field(
        None, description="In elements, for a shape of numbers: its one layout."
    )
    dtype: InputDtype = Field(None, description="Replaces the declared dtype in this case.")
    range: Range | None = Field(None, description="Replaces the declared range in this case.")
    value: Any = Field(None, description="Literal data; with a shape, it is broadcast or reshaped to it.")
    lengths: Annotated[Any, *_typed(_lengths, "array", "object")] = Field(
        None, description="For a ragged input: a list of lengths, or {count: n}."
    )
    items: list["Tensor"] | None = Field(None, description="For a list input: each of its arrays.")

    @classmethod
    def from_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, list | dict | Tensor):
            raise ValueError(f"{data!r} must be a shape in square brackets, such as [2, n], or a mapping")
        return {"shape": data} if isinstance(data, list) else data


class Values(Section):
    only: Several[ValueClass] = Field(
        list(VALUE_CLASSES), description="The value classes to draw, where the others add nothing."
    )
    without: Several[ValueClass] = Field([], description="Value classes on which the op is not defined.")


class CaseSpec(Located):
    ADVICE: ClassVar = _NO_TOLERANCES
    STAND_INS: ClassVar = {"name": "?"}

    name: Label = Field(description="Part of the id of every case that comes of this entry.")
    inputs: dict[str, Tensor | None] = Field({}, description="Each input's shape, or its description.")
    attrs: dict[str, Any] = Field({}, description="Attrs with a fixed value.")
    sweep: dict[str, Several[Any]] = Field(
        {}, description="Attrs with several values: the full product runs."
    )
    extents: dict[str, Bounds] = Field({}, description="[least, most] for named extents, both included.")
    where: Condition = Field(True, description="A condition on extents, attrs and the inputs' shapes.")
    dtypes: Dtypes | None = Field(None, description="Replaces the op's dtypes in this case.")
    values: Values | None = Field(None, description="Replaces the op's value classes in this case.")
    make: Code = Field(None, description="make(rng, inputs, attrs) returns inputs with structure.")

    @cached_property
    def has_free_extents(self) -> bool:
        tensors = [item for tensor in self.inputs.values() if tensor for item in tensor.items or [tensor]]
        return not all(isinstance(extent, int) for tensor in tensors for extent in tensor.shape or ())


class ErrorSpec(CaseSpec):
    raises: Several[Annotated[str, AfterValidator(_exception)]] = Field(
        ["ValueError"], description="The exception by which the op refuses this call."
    )
    may_accept: bool = Field(
        False, description="Some libraries give this call a meaning, so a backend need not refuse it."
    )


class Spec(Located):
    ADVICE: ClassVar = _NO_TOLERANCES
    STAND_INS: ClassVar = {"op": "_", "cases": [{"name": "?"}]}

    format: Annotated[int, PlainValidator(_format), WithJsonSchema({"const": 1})] = Field(
        1, description="The version of the spec format."
    )
    op: Name = Field(description="The op's name.")
    extends: str | None = Field(None, description="A YAML file, or an op, whose keys and cases this adds to.")
    doc: Annotated[str, BeforeValidator(_label)] = Field(
        "", description="What the op computes, and the conventions that it accepts."
    )
    alias: Several[Name] = Field([], description="Other names for the op.")
    dtypes: Dtypes = Field(_DEFAULT_FLOATS, description="The dtypes that cases run in.")
    inputs: Annotated[dict[Name, Input], *_BY_NAME] = Field({}, description="The inputs, in call order.")
    attrs: dict[Name, Attr] = Field({}, description="The attrs, which kernels take by keyword.")
    outputs: Annotated[dict[Name, Output], *_BY_NAME, AfterValidator(_some)] = Field(
        ["out"], validate_default=True, description="The outputs, in order."
    )
    elementwise: bool = Field(False, description="Each output element depends on one element of each input.")
    random: bool = Field(False, description="The op draws random numbers, and kernels may take a seed.")
    arrays: Annotated[str, *_one_of("library", ("numpy", "torch"))] = Field(
        "numpy", description="The library whose arrays this file's functions get and return."
    )
    reference: Code = Field(None, description="reference(*inputs, **attrs): the op. It is run in float64.")
    formula: Code = Field(
        None, description="The op in the steps that kernels take, if the reference's differ."
    )
    grad_reference: Code = Field(None, description="The gradient, where it is by definition no derivative.")
    law: Code = Field(
        None, description="law(*inputs, **attrs) returns a SciPy distribution, or one by output."
    )
    properties: Code = Field(None, description="properties(outputs, *inputs, **attrs) asserts invariants.")
    canonical: Code = Field(
        None, description="canonical(outputs, *inputs, **attrs) maps any right answer to one form."
    )
    accuracy: Accuracy = Field(
        default_factory=lambda: Accuracy.model_validate({}),
        description="Facts from which budgets are derived.",
    )
    extents: dict[str, Bounds] = Field({}, description="Bounds for named extents in every case.")
    where: Condition = Field(True, description="A condition that every case but the error cases meets.")
    values: Values = Field(
        default_factory=lambda: Values.model_validate({}),
        description="Which value classes the generator draws.",
    )
    make: Code = Field(None, description="The make of every case that has none, but for error cases.")
    cases: Annotated[list[CaseSpec], AfterValidator(_some)] = Field(
        description="What to run. The generator expands each entry."
    )
    errors: list[ErrorSpec] = Field([], description="Calls that the op must refuse.")
    bench: list[CaseSpec] = Field([], description="Model-sized cases with literal shapes, for timing.")

    _document: Any = PrivateAttr(None)

    # Specs key caches, and two loads of one file may differ.
    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def place_of(self, *path: str | int) -> Place:
        return locate(self._document, path, self.place)

    @cached_property
    def all_dtypes(self) -> list[str]:
        return list(dict.fromkeys(self.dtypes + [d for case in self.cases for d in case.dtypes or ()]))

    @cached_property
    def optional_dtypes(self) -> frozenset[str]:
        """Those that it gives attrs and single tensors, and that a backend gets only by naming them."""
        entries = [*self.cases, *self.errors, *self.bench]
        values = [one for attr in self.attrs.values() for one in (attr.default, *attr.choices, *attr.tries)]
        for entry in entries:
            values += [*entry.attrs.values(), *(one for own in entry.sweep.values() for one in own)]
        tensors = [
            one for entry in entries for own in entry.inputs.values() if own for one in own.items or [own]
        ]
        stated = [*(one.dtype for one in self.inputs.values()), *(one.dtype for one in tensors)]
        values += [
            DTYPES[name].host for own in stated if isinstance(own, list) for name in own if name in DTYPES
        ]
        return frozenset(optional_among(values))

    def may_be_exact(self, kind: str) -> bool:
        return kind != "complex" or self.accuracy.exact_if_complex is not False

    @cached_property
    def free_cases(self) -> list[CaseSpec]:
        return [case for case in self.cases if case.has_free_extents]

    @cached_property
    def grad_inputs(self) -> tuple[str, ...]:
        return tuple(name for name, declared in self.inputs.items() if declared.grad)

    @cached_property
    def grad_outputs(self) -> tuple[str, ...]:
        def has_cotangent(output: Output) -> bool:
            is_floating = not isinstance(output.dtype, str) or output.dtype in DIFFERENTIABLE
            return is_floating if output.grad is None else output.grad

        return tuple(name for name, output in self.outputs.items() if has_cotangent(output))

    @cached_property
    def input_names(self) -> dict[str, str]:
        """The input that each name and alias stands for."""
        return {word: name for name, declared in self.inputs.items() for word in (name, *declared.alias)}

    @cached_property
    def attr_aliases(self) -> dict[str, list[str]]:
        return {name: attr.alias for name, attr in self.attrs.items() if attr.alias}

    @cached_property
    def overwrites(self) -> dict[str, str]:
        """The input that each in-place output is."""
        return {name: output.overwrites for name, output in self.outputs.items() if output.overwrites}
