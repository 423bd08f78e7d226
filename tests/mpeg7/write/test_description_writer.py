"""Test that written descriptions are valid and read back equal, and that invalid ones are rejected."""

import importlib.util
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from itertools import count, pairwise

import pytest
import xmlschema
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import mp7gen
from mp7gen import model
from mp7gen.errors import DescriptionError, LimitError
from mp7gen.model import Cluster, Description, Group, Media, Metadata, Span, Stretch, StretchKind
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.markup import sanitize_uri
from mp7gen.mpeg7.schema import PROFILE_SCHEMA_PATH, SCHEMA_DIRECTORY
from tests.audio_recordings import make_audio_description
from tests.mpeg7.examples import make_description_with_cuts, make_full_description, make_shot, make_span
from tests.titled_scenes import make_description

EMPTY_DESCRIPTION = Description(Media(), Span(Fraction(0), Fraction(0)))


def replace_first_shot(description, **changes):
    scene = description.scenes[0]
    children = (replace(scene.children[0], **changes), *scene.children[1:])
    return replace(description, scenes=(replace(scene, children=children), *description.scenes[1:]))


@pytest.mark.parametrize(
    "description", [make_full_description(), EMPTY_DESCRIPTION, replace(EMPTY_DESCRIPTION, fingerprint=b"")]
)
def test_description_round_trips_and_is_valid(description):
    data = mp7gen.to_xml(description)
    assert mp7gen.read(data) == description
    assert mp7gen.validate(data) == []


def test_the_full_example_sets_every_field_of_the_model():
    def iter_non_default_fields(value):
        if is_dataclass(value):
            for field in fields(value):
                field_value = getattr(value, field.name)
                if field_value != field.default:
                    yield type(value).__name__, field.name
                yield from iter_non_default_fields(field_value)
        elif isinstance(value, tuple):
            for item in value:
                yield from iter_non_default_fields(item)

    model_classes = [model_class for model_class in vars(model).values() if is_dataclass(model_class)]
    unserialized_fields = {("Description", "originals"), ("Boundary", "confirmed")}
    all_fields = {(model_class.__name__, field.name) for model_class in model_classes for field in fields(model_class)}
    untitled = make_description()
    first, second, third = untitled.scenes
    first = replace(first, derived_title=model.DerivedTitle("Nets & <boats>", model.TitleEvidence.SPEECH))
    titled = replace(untitled, scenes=(first, replace(second, is_title_deleted=True), third))
    assert mp7gen.read(mp7gen.to_xml(titled)) == titled
    examples = make_full_description(), make_audio_description(), titled
    assert set(iter_non_default_fields(examples)) == all_fields - unserialized_fields


@st.composite
def generate_descriptions(draw):
    """Hypothesis strategy: a description with randomly nested scenes, groups and shots."""
    rate = draw(st.sampled_from([Fraction(25), Fraction(24000, 1001), Fraction(90000000, 3003001), Fraction(1, 7)]))
    even_frames = st.integers(0, 2_000_000).map(lambda frame: frame * 2)
    boundary_frames = sorted(draw(st.sets(even_frames, min_size=2, max_size=9)))
    group_numbers = count(1)

    def group_randomly(remaining_shots, id_prefix, depth):
        while remaining_shots:
            shot_count = draw(st.integers(1, len(remaining_shots)))
            group_shots, remaining_shots = remaining_shots[:shot_count], remaining_shots[shot_count:]
            if id_prefix == "scene" or (depth < 4 and draw(st.booleans())):
                span = Span(group_shots[0].span.start, group_shots[-1].span.end_exclusive)
                group_id = f"{id_prefix}-{next(group_numbers)}"
                yield Group(group_id, span, tuple(group_randomly(group_shots, "group", depth + 1)))
            else:
                yield from group_shots

    shots = [
        make_shot(shot_number, *frame_range, rate) for shot_number, frame_range in enumerate(pairwise(boundary_frames))
    ]
    media = Media(frame_rate=rate, aspect=draw(st.fractions(Fraction(1, 9), 9, max_denominator=10**6)))
    return Description(
        media,
        make_span(boundary_frames[0], boundary_frames[-1], rate),
        tuple(group_randomly(shots, "scene", 0)),
        tool="mp7gen 9",
    )


@given(generate_descriptions())
def test_any_segment_tree_round_trips(description):
    data = mp7gen.to_xml(description)
    assert mp7gen.read(data) == description
    assert mp7gen.validate(data) == []


@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Cn"]) | st.sampled_from("<>&\"'\r\n\t]")).map(str.strip))
def test_markup_characters_in_text_round_trip(text):
    metadata = Metadata(text or None, text or None, text or None, None, text or None, text or None)
    description = replace(EMPTY_DESCRIPTION, metadata=metadata, settings=((text, text),))
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_invalid_xml_characters_are_replaced():
    invalid_text = "a\x00\x1b\udcff\uffffb"
    description = replace(
        EMPTY_DESCRIPTION,
        media=Media(invalid_text, codec=invalid_text, reel=invalid_text),
        metadata=Metadata(title=invalid_text, uri=invalid_text),
    )
    actual = mp7gen.read(mp7gen.to_xml(description))
    assert actual.metadata.title == actual.media.reel == actual.media.codec == "a\ufffd\ufffd\ufffd\ufffdb"
    assert actual.media.uri == "a%00%1B%FF%EF%BF%BFb"


@pytest.mark.parametrize("uri", ["https://[::1]:8/a%20b?c=d#e", "urn:sha256:ab", "../a b/é.mp4", "file:///a", "C:\\a"])
def test_valid_uri_is_unchanged(uri):
    assert mp7gen.read(mp7gen.to_xml(replace(EMPTY_DESCRIPTION, media=Media(uri)))).media.uri == uri


@pytest.mark.slow
@settings(max_examples=200)
@given(st.lists(st.sampled_from([*"/:@[]%#? .é\\_", "http:", "//", "a", "80", "%41"]), max_size=8).map("".join))
def test_any_text_can_be_written_as_a_uri(text):
    data = mp7gen.to_xml(replace(EMPTY_DESCRIPTION, media=Media(text)))
    assert mp7gen.read(data).media.uri == (sanitize_uri(text) or None)


def test_long_data_is_chunked_within_default_parser_limits():
    description = replace(EMPTY_DESCRIPTION, fingerprint=bytes(range(251)) * 50_000)
    data = mp7gen.to_xml(description)
    assert max(len(chunk.text) for chunk in etree.fromstring(data).iter("{*}MediaData64")) == 2**18
    assert mp7gen.read(data) == description


def test_lost_stretch_may_extend_beyond_the_video():
    lost_stretch = Stretch("s", make_span(20, 90), StretchKind.LOST)
    description = replace(make_description_with_cuts([10, 20]), stretches=(lost_stretch,))
    assert mp7gen.validate(mp7gen.to_xml(description)) == []
    assert mp7gen.read(mp7gen.to_xml(description)) == description


@pytest.mark.parametrize(
    ("description", "expected_cause"),
    [
        (
            replace_first_shot(make_full_description(), span=make_span(0, 49)),
            "group-1 starts at 1.668333 s, leaving a gap",
        ),
        (
            replace_first_shot(make_full_description(), keyframes=make_shot(9, 60, 70).keyframes),
            "shot-9.key-1 ends at .* after its parent ends",
        ),
        (replace_first_shot(make_full_description(), id="shot-2"), "'shot-2' is used twice"),
        (replace_first_shot(make_description_with_cuts([0, 9]), id="a b"), "'a b' is not a valid value"),
        (replace_first_shot(make_full_description(), confidence=1.5), "Confidence"),
        (replace(make_full_description(), index=(Cluster("c", ("shot-9",)),)), "refers to 'shot-9'"),
        (replace(EMPTY_DESCRIPTION, span=make_span(-1, 5)), "negative"),
    ],
)
def test_an_invalid_description_is_not_written(description, expected_cause, tmp_path):
    (tmp_path / "a.xml").write_text("<Mpeg7/>")
    with pytest.raises(DescriptionError, match=expected_cause):
        mp7gen.write(description, tmp_path / "a.xml")
    assert (tmp_path / "a.xml").read_text() == "<Mpeg7/>"


def test_nesting_beyond_the_depth_limit_is_not_written():
    def make_nested_index(depth):
        cluster = Cluster("c0", ("shot-1",))
        for level in range(1, depth):
            cluster = Cluster(f"c{level}", (), (cluster,))
        return replace(make_description_with_cuts([0, 9]), index=(cluster,))

    assert mp7gen.validate(mp7gen.to_xml(make_nested_index(240))) == []
    with pytest.raises(LimitError, match="256"):
        mp7gen.to_xml(make_nested_index(260))


def test_classification_scheme_schema_and_code_have_the_same_terms():
    classification_scheme = etree.parse(SCHEMA_DIRECTORY / "StructuralUnitCS.xml")
    scheme_terms = {term.get("termID") for term in classification_scheme.iter("{*}Term")}
    values = [value.get("value") for value in etree.parse(PROFILE_SCHEMA_PATH).iter("{*}enumeration")]
    assert scheme_terms == {
        value.removeprefix(profile.STRUCTURAL_TERM_PREFIX)
        for value in values
        if value.startswith(profile.STRUCTURAL_TERM_PREFIX)
    }
    assert scheme_terms == {
        term
        for parent_and_child_terms in profile.DECOMPOSITIONS.values()
        for terms in parent_and_child_terms
        for term in terms
    }


def test_xmlschema_accepts_output_under_the_profile_schema():
    xmlschema.XMLSchema(PROFILE_SCHEMA_PATH, allow="local").validate(mp7gen.to_xml(make_full_description()))


def test_output_is_valid_against_the_iso_schema(shared_directory):
    iso_schema_path = shared_directory / "mpeg7/iso-schemas/mpeg7-v2.xsd"
    xmlschema_validator = xmlschema.XMLSchema(iso_schema_path, allow="local")
    other_tool_descriptions = [
        replace(mp7gen.read(shared_directory / "mpeg7/other-tools" / name), originals=())
        for name in ("opencast-keywords.xml", "libmpeg7-dominantcolor.xml")
    ]
    documents = [
        mp7gen.to_xml(description)
        for description in (
            make_full_description(),
            EMPTY_DESCRIPTION,
            make_description_with_cuts([0, 50, 20_000_000]),
            *other_tool_descriptions,
        )
    ]
    for data in documents:
        assert mp7gen.validate(data, schema=iso_schema_path) == []
        xmlschema_validator.validate(data)
    xmlschema_validator.validate(SCHEMA_DIRECTORY / "StructuralUnitCS.xml")


def test_independent_reader_reads_the_same_values(shared_directory):
    spec = importlib.util.spec_from_file_location("independent", shared_directory / "yardstick/description.py")
    independent_reader = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(independent_reader)
    for description in make_description_with_cuts([3, 50, 2_600_000, 20_000_000, 20_000_002]), make_full_description():
        root = etree.fromstring(mp7gen.to_xml(description))
        shot_elements = independent_reader.segments(root, "shot")
        actual = [time for element in shot_elements for time in independent_reader.span(element)]
        expected = [float(time) for shot in description.shots for time in (shot.span.start, shot.span.end_exclusive)]
        assert actual == pytest.approx(expected, abs=1e-6)
    # `root` is now that of the full description.
    micro_segment_elements = independent_reader.segments(root, "microsegment")[:2]
    assert list(map(independent_reader.motions, micro_segment_elements)) == [{"PanRight", "ZoomIn"}, set()]
    assert independent_reader.clusters(root) == {"shot-1": 0, "shot-2": 0, "shot-4": 0, "shot-3": 1, "shot-5": 1}
