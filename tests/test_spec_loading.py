"""Specs as people type them, their mistakes, and files that add to an op."""

import unicodedata
from pathlib import Path

import numpy as np
import pytest
from authoring import SPEC, changed, optest_command, write, write_spec

from optest._base.errors import UsageError
from optest._base.yaml_files import FileErrors
from optest._cases.plan import literal_cases, plan
from optest._spec.catalogue import Catalogue

SHAPES = "op: {op}\nextends: {parent}\ncases:\n  - {{name: {name}, inputs: {{x: [2, 8]}}}}\n"


def meaning(path):
    (spec,) = Catalogue([path]).own.values()
    return [
        (case.id, case.recipe.shapes, case.recipe.attrs)
        for d in spec.dtypes
        for case in plan(spec, d, "quick", 0)
    ]


def mistakes(*paths):
    with pytest.raises(FileErrors) as caught:
        Catalogue(paths)
    return [(place.file.name, place.line, message) for place, message in caught.value.mistakes]


def assert_mistakes(found, wanted):
    assert [mistake[-2] for mistake in found] == [line for line, _ in wanted], found
    for mistake, (_, words) in zip(found, wanted, strict=True):
        assert words in mistake[-1]


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("try: [0.5]", "try: .5"),
        ("try: [0.5]", "try: [5e-1]"),
        ("try: [0.5]", "try: ['0.5']"),
        ("try: [0.5]", "try: [1/2, ]"),
        ("grad: true", "grad: True"),
        ("grad: true", "grad: yes"),
        ("[3, 4]", "[3.0, 2 * 2]"),
        ("[3, 4]", "{shape: [3, 4], range: None}"),
        ("op: scale", "---\nx-rows: &rows {x: [3, 4]}\nformat: '1'\nerrors:\nop: scale"),
        ("op: scale", "op: scale\ndtypes: [half, bf16, FLOAT32, f64, fp32]"),
        ("  - name: rows", "  - <<: {name: other, inputs: {x: [1]}}\n    name: rows"),
    ],
)
def test_other_spellings_mean_the_same(tmp_path, clean, typed):
    assert meaning(write_spec(tmp_path / "a", changed(clean, typed))) == meaning(write_spec(tmp_path / "b"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    clean = write_spec(tmp_path / "my spécs")
    wanted, saved = meaning(clean), clean.with_name("scale copy.YML")
    clean.unlink()
    saved.write_bytes(f"# café\n{SPEC}".replace("\n", "\r\n").encode(encoding))
    assert meaning(saved.parent) == wanted


def test_an_accent_is_the_same_however_it_is_encoded(tmp_path):
    text = changed("name: rows", "name: rangée\n    extents: {é: 4}", changed("[3, 4]", "[3, é]"))
    composed, decomposed = (write_spec(tmp_path / f, unicodedata.normalize(f, text)) for f in ("NFC", "NFD"))
    assert meaning(composed) == meaning(decomposed)


def test_scalars_read_as_people_mean_them(tmp_path):
    text = changed(
        "try: [0.5]}", "try: [1e-5, -.5, inf, None]}\n  mode: {type: str, choices: [off, n, none]}"
    )
    attrs = Catalogue([write_spec(tmp_path, text)])["scale"].attrs
    assert attrs["alpha"].tries == [1e-5, -0.5, np.inf, None]
    assert attrs["mode"].choices == ["off", "n", "none"]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "words"),
    [
        ("reference:", "referance:", 6, "did you mean 'reference'?"),
        ("inputs:\n", "input:\n", 2, "did you mean 'inputs'?"),
        ("attrs:", "parameters:", 4, "unknown key 'parameters'"),
        ("grad:", "gard:", 3, "did you mean 'grad'?"),
        ("grad: true", "grad: maybe", 3, "grad: must be true or false"),
        ("type: float", "type: flaot", 5, "did you mean 'float'?"),
        ("{type: float, default: 1, try: [0.5]}", "1.0", 5, "alpha: an attr is declared as in"),
        ("default: 1", "default: one", 5, "alpha: the default one is no float"),
        ("{x: [3, 4]}", "{y: [3, 4]}", 9, "unknown input 'y'"),
        ("{x: [3, 4]}", "{x: 12}", 9, "x: 12 must be a shape in square brackets"),
        ("[3, 4]", "[3, -1]", 9, "-1 is no extent"),
        ("[3, 4]", "[n, 1 // 0]", 9, "ZeroDivisionError"),
        ("[3, 4]}", "[n, 2 *]}\n    where: n > 1", 9, "is not an expression"),
        ("[3, 4]", "[\"__import__('os').getpid()\"]", 9, "unknown function"),
        ("[3, 4]", "[x.__class__]", 9, "unknown attribute"),
        ("[3, 4]", "[x.shape[0]]", 9, "quote an expression that holds a bracket"),
        ("  x: {grad", "\tx: {grad", 3, "indent with spaces"),
        ("op: scale", "op:\N{NO-BREAK SPACE}scale", 1, "replace the no-break space"),
        ("op: scale", "op: scale\ndoc: note: this", 2, "quote text that holds a colon"),
        ("op: scale", "op: scale\nop: scale", 2, "duplicate key 'op', first on line 1"),
        ("op: scale", "op: scale\nformat: 2", 2, "reads format 1, not 2"),
        ("op: scale", "op: scale\nrtol: 1e-3", 2, "no tolerances"),
        ("op: scale", "op: scale\ndoc: !!python/name:os.system ''", 2, "tags such as"),
        ("scale.py:scale", "scale.py:scael", 6, "did you mean 'scale'?"),
        ("scale.py:scale", "scales.py:scale", 6, "did you mean 'scale.py'?"),
        ("  alpha:", "  alfa:", 6, "asks for an unknown argument 'alpha'"),
        ("op: scale", "op: scale\naccuracy: {floor: scale.py:floor}", 2, "unknown function 'floor'"),
    ],
)
def test_one_mistake_gets_one_message(tmp_path, right, wrong, line, words):
    assert_mistakes(mistakes(write_spec(tmp_path, changed(right, wrong))), [(line, words)])


def test_mistakes_of_every_kind_in_every_file_come_at_once(tmp_path):
    text = """\
        op: scale
        dtypes: [flaot32]
        inputs: {x: {grad: true}}
        attrs:
          alpha: {type: float, default: 1}
          mode: {type: strr}
        reference: scale.py:missing
        cases:
          - {name: rows, inputs: {x: [n]}, attrs: {alpah: 2, mode: fast}, wher: n > 1}
          - {name: rows, inputs: {x: [n]}, where: m > 1}
    """
    write_spec(tmp_path, text)
    write(tmp_path / "broken.yaml", "op: [")
    write(tmp_path / "more.yaml", "op: glu\nextends: gluu\ncases: [{name: a, input: {}}]")
    in_others = [(2, "not valid YAML"), (2, "did you mean 'glu'?"), (3, "did you mean 'inputs'?")]
    in_declarations = [(2, "'float32'"), (6, "'str'"), (7, "'missing'")]
    in_cases = [(9, "'alpha'"), (9, "'where'"), (10, "two cases"), (10, "name 'm'")]
    assert_mistakes(mistakes(tmp_path), in_others + in_declarations + in_cases)


def test_a_mistake_exits_2_and_cannot_steer_the_terminal(tmp_path):
    path = write_spec(tmp_path, changed("  alpha: {type: float,", '  "a\\e[2J": {type: flot,'))
    done = optest_command("lint", path)
    assert done.status == 2
    assert f"{path}:5: " in done.text
    assert "\x1b" not in done.text


def test_an_import_error_shows_the_authors_frames_once(tmp_path):
    path = write_spec(tmp_path, changed("cases:", "accuracy: {floor: scale.py:scale}\ncases:"))
    write(tmp_path / "scale.py", "import numpy as np\nnp.nonsense\n")
    ((_, _, message),) = mistakes(path)
    assert 'scale.py", line 2' in message
    assert message.count('File "') <= 2
    assert "optest/_" not in message


def case_names(spec):
    return [entry.name for entry in spec.cases]


def test_several_files_add_to_a_built_in_op(tmp_path):
    write(tmp_path / "a.yaml", SHAPES.format(op="glu", parent="glu", name="small_model"))
    write(tmp_path / "b.yml", SHAPES.format(op="", parent="glu", name="large_model").removeprefix("op: \n"))
    built_in, extended = Catalogue()["glu"], Catalogue([tmp_path, tmp_path / "a.yaml"])["glu"]
    assert case_names(extended) == [*case_names(built_in), "small_model", "large_model"]
    before, after = ({case.id for case in plan(s, "float32", "quick", 0)} for s in (built_in, extended))
    assert after == before | {"glu/small_model/float32", "glu/large_model/float32"}


@pytest.mark.parametrize("parent", ["scale", "scale.yaml"])
def test_a_file_adds_to_an_op_that_a_later_file_defines(tmp_path, parent):
    write_spec(tmp_path)
    write(tmp_path / "a.yaml", SHAPES.format(op="scale", parent=parent, name="model"))
    write(tmp_path / "b.yaml", SHAPES.format(op="variant", parent=parent, name="rows"))
    catalogue = Catalogue([tmp_path])
    assert case_names(catalogue["scale"]) == ["rows", "model"]
    assert [entry.inputs["x"].shape for entry in catalogue["variant"].cases] == [[2, 8]]


def test_an_added_case_never_replaces_another(tmp_path):
    write(tmp_path / "a.yaml", SHAPES.format(op="glu", parent="glu", name="model"))
    write(tmp_path / "b.yaml", SHAPES.format(op="glu", parent="glu", name="model"))
    assert mistakes(tmp_path) == [
        ("b.yaml", 4, f"the case name 'model' is already used at {tmp_path}/a.yaml:4")
    ]


def test_leaving_out_extends_gets_that_one_message(tmp_path):
    path = write(tmp_path / "a.yaml", "op: glu\ncases:\n  - {name: model, inputs: {x: [2, 8]}}")
    assert_mistakes(mistakes(path), [(1, "write the line `extends: glu`")])


def test_an_op_defined_twice_and_a_circle_are_mistakes(tmp_path):
    write(write_spec(tmp_path / "twice").with_name("second.yaml"), SPEC)
    assert_mistakes(mistakes(tmp_path / "twice"), [(1, "already defined")])
    write(tmp_path / "circle" / "a.yaml", "op: a\nextends: b")
    write(tmp_path / "circle" / "b.yaml", "op: b\nextends: a")
    assert all("a circle" in message for *_, message in mistakes(tmp_path / "circle"))


def test_a_folder_may_hold_a_waiver_file_but_no_other_yaml(tmp_path):
    waivers = write(tmp_path / "waivers.yaml", "- {op: scale, reason: slow}")
    with pytest.raises(UsageError, match="holds no spec"):
        Catalogue([tmp_path])
    write_spec(tmp_path)
    write(tmp_path / ".ci" / "config.yml", "jobs: {}")
    assert list(Catalogue([tmp_path]).own) == ["scale"]
    assert_mistakes(mistakes(waivers), [(1, "give it to --waivers")])
    write(tmp_path / "environment.yml", "name: dev")
    assert_mistakes(mistakes(tmp_path), [(1, "start its name with _")])


def test_a_spec_in_format_1_keeps_its_meaning():
    folder = Path(__file__).parent / "formats" / "spec-1"
    spec = Catalogue([folder])["mix"]
    assert (spec.op, spec.dtypes, spec.grad_outputs) == ("blend", ["bfloat16", "float32"], ("out",))
    defaults = {name: attr.default for name, attr in spec.attrs.items()}
    assert defaults == {"alpha": 0.1, "counted": False, "mode": "off", "axes": None, "index_dtype": np.int64}
    (entry,) = (entry for entry in spec.cases if entry.name == "2")
    swept = [case.recipe for case in literal_cases(spec, entry, "float32")]
    assert [(r.attrs["alpha"], r.shapes["x"], r.shapes["rows"]) for r in swept] == [
        (alpha, [(4,)], [(3, 2)]) for alpha in (0, 2.5)
    ]
    assert optest_command("lint", folder) == (0, "1 spec, no problems\n")


def test_one_op_does_not_build_the_others_but_no_mistake_that_could_concern_it_waits(tmp_path):
    folder = write_spec(tmp_path).parent
    write(folder / "slow.py", "raise RuntimeError('imported')")
    write(folder / "other.yaml", changed("op: scale", "op: other").replace("scale.py:scale", "slow.py:scale"))
    catalogue = Catalogue([folder], wanted=["sca*"])
    assert (list(catalogue.own), catalogue["scale"].op) == (["other", "scale"], "scale")
    for refused in (lambda: catalogue["other"], lambda: Catalogue([folder])):
        with pytest.raises(FileErrors, match="imported"):
            refused()
    for text, words in [("extends: scael", "did you mean 'scale'"), (changed("op:", "opp:"), "opp")]:
        write(folder / "typo.yaml", text)
        with pytest.raises(FileErrors, match=words):
            Catalogue([folder], wanted=["scale"])
