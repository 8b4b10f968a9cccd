"""A study's config file, and a project file, which lists several of those."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from discovery.errors import listing
from discovery.files.schema import Section, check, short_for
from discovery.files.stored import FORMAT, added_field, check_format, fingerprint
from discovery.files.tables import TableOptions
from discovery.files.yaml import Document, read_yaml
from discovery.names import fold
from discovery.scale import (
    MAX_CATEGORIES,
    NOT_ADDRESSED,
    SKIP,
    STANCES,
    Level,
    Phrase,
    Poles,
    Scale,
    order_problem,
)

MAX_STUDIES = 50
_IN_PROCESS = ("local", "entailment")


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


def _folder_or_name(name: str, info: ValidationInfo) -> str:
    """A model's folder, if there is one of that name beside the config; else its hub name."""
    path = _beside_config(Path(name), info)
    return path.resolve().as_posix() if name and path.is_dir() else name


def _folded(value: object) -> str:
    return fold(str(value))


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class CorpusSettings(TableOptions):
    """The config's `corpus`: its files, and how their texts are read."""

    path: ConfigPath | tuple[ConfigPath, ...]
    """A file, a folder of texts or a pattern, or a list of those."""
    text: str | None = None
    id: str | Literal[False] | None = None
    """The column of source ids; found by name if unset, and `false` for row numbers."""
    where: dict[str, Texts] = {}
    strip: Texts = ()
    context: Texts = added_field(())
    """The columns that are shown beside each text, such as a survey's question."""
    weight: str | None = added_field(None)
    cluster: str | None = added_field(None)
    """The column that rows share if they are not independent, such as a respondent's id."""

    @field_validator("path", mode="wrap")
    @classmethod
    def _one_or_several(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        paths = given if isinstance(given, list | tuple) else [given]
        if not paths or not all(isinstance(path, str | Path) and path for path in paths):
            raise ValueError("must be a file's path, a pattern or a list, such as [a.csv, b.csv].")
        return validate(given)

    @property
    def paths(self) -> tuple[Path, ...]:
        """The entries of `path`. `corpus.files.corpus_files` gives the files that they match."""
        return (self.path,) if isinstance(self.path, Path) else self.path

    @property
    def name(self) -> str:
        """The corpus, as a message calls it."""
        first, *others = self.paths
        return f"{first} and {len(others)} more" if others else str(first)

    @property
    def text_settings(self) -> dict[str, Any]:
        """The settings that decide which texts a file holds, for a fingerprint."""
        return self.model_dump(exclude={"path", "weight", "cluster"})

    @field_validator("id", mode="before")
    @classmethod
    def _false_is_no_column(cls, given: Any) -> Any:
        return False if given == "false" else given


class SampleSettings(Section):
    """The config's `sample`: the texts in which dimensions are discovered."""

    size: PositiveInt = 60
    seed: NonNegativeInt = 0


class Price(Section):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ModelSettings(Section):
    """The config's `model` or `annotation.model`: a model, and how it is reached."""

    name: Phrase = "local"
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: PositiveInt = 8
    timeout: PositiveFloat = 120
    retries: NonNegativeInt = 4
    temperature: NonNegativeFloat | None = None
    max_tokens: PositiveInt | None = None
    texts_per_call: PositiveInt | None = None
    """If unset, each kind of call has a number of its own."""
    structured: bool | None = None
    price: Price | None = None

    @field_validator("name")
    @classmethod
    def _own_folder(cls, name: str, info: ValidationInfo) -> str:
        kind, slash, rest = name.partition("/")
        return kind + slash + _folder_or_name(rest, info) if kind in _IN_PROCESS else name


NamedModel = Annotated[ModelSettings, short_for("name")]


class MaskSettings(Section):
    """What to replace in a text before it leaves the machine."""

    handles: bool = True
    links: bool = True
    emails: bool = True
    phones: bool = True
    exceptions: Texts = Field((), alias="except")


class OwnDimension(Section):
    """A dimension that the researcher brings. The model drafts what she leaves out."""

    name: Phrase
    definition: Phrase | None = None
    favor: Phrase | None = None
    against: Phrase | None = None


def _web_address(address: str) -> str:
    if not re.fullmatch(r"https?://\S+", address):
        raise ValueError("must be a web address that starts with https://.")
    return address


WebAddress = Annotated[Phrase, AfterValidator(_web_address)]


class CrowdSettings(Section):
    """The config's `annotation.crowd`: where workers get a packet and hand it in."""

    url: WebAddress
    """The folder on the web where the researcher puts the pages."""
    upload_url: WebAddress
    """Where workers upload their answers."""
    completion_code: Phrase | None = None
    """The platform's code; if unset, each packet has one of its own."""


class AnnotationSettings(Section):
    """The config's `annotation`: the rounds, and who answers in them."""

    size: PositiveInt | None = None
    """Texts in a round; the sample's size if unset."""
    reuse_sample: bool = False
    model: NamedModel | None = None
    """The model annotator; a keyless one if unset."""
    crowd: CrowdSettings | None = None
    exclude: dict[str, Phrase] = {}
    """The reason for leaving each of these annotators out."""

    @field_validator("exclude", mode="before")
    @classmethod
    def _has_reasons(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not all(given.values()):
            raise ValueError('needs a reason for each name, such as {ana: "failed both checks"}.')
        return given


class Config(Section):
    """A study's config file. Only `target` and `corpus` are required."""

    format: int = FORMAT
    target: Phrase
    corpus: Annotated[CorpusSettings, short_for("path")]
    sample: Annotated[SampleSettings, short_for("size")] = SampleSettings()
    off_scale: tuple[Phrase, ...] = ()
    """The answers that are no step of an ordinal scale."""
    categories: tuple[Phrase, ...] = STANCES
    level: Annotated[Level, BeforeValidator(_folded)] = Field(
        "nominal", alias="scale", validate_default=True
    )
    poles: Poles | None = None
    model: NamedModel = ModelSettings()
    embedding_model: Annotated[Phrase, AfterValidator(_folder_or_name)] | None = None
    prompts: dict[str, ConfigPath] = {}
    device: Annotated[Literal["auto", "cpu"], BeforeValidator(_folded)] = "auto"
    candidates: PositiveInt | None = None
    """How many dimensions to propose. If unset, the number grows with the sample."""
    dimensions: tuple[Annotated[OwnDimension, short_for("name")], ...] = ()
    max_cost: NonNegativeFloat | None = None
    mask: MaskSettings | None = None
    annotation: AnnotationSettings = AnnotationSettings()
    output: ConfigPath
    _own_corpus: str = PrivateAttr("unread")
    _has_other_corpus: bool = PrivateAttr(default=False)

    @property
    def own_corpus(self) -> str:
        """A fingerprint of `corpus.path` as the file spells it, wherever the file is moved."""
        return self._own_corpus

    @property
    def has_other_corpus(self) -> bool:
        """Whether `overridden` has replaced the file's corpus."""
        return self._has_other_corpus

    @field_validator("corpus", mode="before")
    @classmethod
    def _list_of_files(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, list) else given

    @field_validator("mask", mode="before")
    @classmethod
    def _mask_switch(cls, given: Any) -> Any:
        return {"true": {}, "false": None}.get(str(given).lower(), given)

    @field_validator("categories")
    @classmethod
    def _distinct_answers(cls, listed: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        off_scale = info.data.get("off_scale", ())
        categories = (*listed, *(name for name in off_scale if fold(name) not in map(fold, listed)))
        names = {fold(category) for category in categories}
        if len(names) < max(2, len(categories)):
            raise ValueError("needs at least two answers, all different, such as [favor, against].")
        if len(names) > MAX_CATEGORIES:
            raise ValueError(f"is over the limit of {MAX_CATEGORIES} answers. Group them.")
        if names & {fold(NOT_ADDRESSED), SKIP}:
            raise ValueError(f"may not hold {NOT_ADDRESSED} or {SKIP}: every form adds those.")
        return categories

    @field_validator("dimensions")
    @classmethod
    def _distinct_names(cls, dimensions: tuple[OwnDimension, ...]) -> tuple[OwnDimension, ...]:
        names = [fold(dimension.name) for dimension in dimensions]
        if twice := [d.name for d in dimensions if names.count(fold(d.name)) > 1]:
            raise ValueError(f"has {twice[0]!r} twice. Give each dimension a name of its own.")
        return dimensions

    @field_validator("level")
    @classmethod
    def _steps_in_order(cls, level: Level, info: ValidationInfo) -> Level:
        categories, off_scale = info.data.get("categories"), info.data.get("off_scale", ())
        if off_scale and level != "ordinal":
            raise ValueError("must be ordinal for an answer to be `off_scale`.")
        if categories and level == "ordinal":
            steps = Scale.of(categories, ordered=True, off_scale=off_scale).on_scale
            if problem := order_problem(steps, "`off_scale`"):
                raise ValueError(
                    f"is ordinal, but {problem} List `categories` from one end to the other, such "
                    "as [against, neutral, favor]."
                )
        return level

    @field_validator("poles")
    @classmethod
    def _poles_are_categories(cls, poles: Poles, info: ValidationInfo) -> Poles:
        off_scale = set(map(fold, info.data.get("off_scale", ())))
        categories = [c for c in info.data.get("categories", ()) if fold(c) not in off_scale]
        if categories and len({poles.favor, poles.against} & {*categories}) != 2:
            raise ValueError(f"must name two of the categories: {listing(categories)}.")
        return poles

    @property
    def scale(self) -> Scale:
        """The categories, with their poles and whether they are in order."""
        sides = (self.poles.favor, self.poles.against) if self.poles else None
        ordered = self.level == "ordinal"
        return Scale.of(self.categories, sides, ordered=ordered, off_scale=self.off_scale)

    def overridden(
        self,
        *,
        corpus: str | Path | None = None,
        model: str | None = None,
        seed: int | None = None,
        output: str | Path | None = None,
    ) -> Self:
        """A copy with the command line's overrides, whose paths are relative to the caller."""
        changes: dict[str, object] = {}
        if corpus is not None:
            changes["corpus"] = self.corpus.model_copy(update={"path": Path(corpus)})
        if model is not None:
            changes["model"] = _other_model(self.model, model)
        if seed is not None:
            changes["sample"] = SampleSettings(size=self.sample.size, seed=seed)
        if output is not None:
            changes["output"] = Path(output)
        copy = self.model_copy(update=changes)
        copy._has_other_corpus |= corpus is not None
        return copy


def _other_model(settings: ModelSettings, name: str) -> ModelSettings:
    """Another provider's model must not inherit this one's server, key or price."""
    if name == settings.name:
        return settings
    return ModelSettings(name=name, concurrency=settings.concurrency, timeout=settings.timeout)


class ProjectFile(Section):
    """A project file: the configs of studies that are run and published together."""

    format: int = FORMAT
    studies: tuple[ConfigPath, ...]
    output: ConfigPath
    """The folder of what the studies have in common. Each keeps its own folder too."""

    @field_validator("studies")
    @classmethod
    def _distinct_files(cls, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        if not paths:
            raise ValueError("is empty. List each study's config, such as [a.yaml, b.yaml].")
        if len(paths) > MAX_STUDIES:
            raise ValueError(f"is over the limit of {MAX_STUDIES}. Split the project.")
        files = [path.resolve() for path in paths]
        for path, file in zip(paths, files, strict=True):
            if files.count(file) > 1:
                raise ValueError(f"has {path.name!r} twice. List each study once.")
            if not file.is_file():
                raise ValueError(f"has {path}, which is not a file. Paths start from this one.")
            if is_project(path):
                raise ValueError(f"has {path}, which is a project itself. List its studies.")
        return paths


def is_project(path: Path) -> bool:
    """Return whether the YAML file at `path` lists studies, where a config names a target."""
    content = read_yaml(path).content
    if not isinstance(content, dict):
        return False
    keys = [fold(key) for key in content]
    is_misspelled = bool(get_close_matches("studies", keys)) and "corpus" not in keys
    return "studies" in keys or is_misspelled


def load_project(path: Path) -> ProjectFile:
    """Read a project file, reporting all its mistakes together, with their lines."""
    document = read_yaml(path)
    project = check(document, ProjectFile, _content(document))
    document.raise_problems()
    assert project is not None
    return project


def study_configs(paths: Iterable[Path]) -> list[Path]:
    """Return `paths` with each project's configs in its place, and each file only once."""
    configs: dict[Path, Path] = {}
    for path in paths:
        for config in load_project(path).studies if is_project(path) else [path]:
            configs.setdefault(config.resolve(), config)
    return list(configs.values())


def _content(document: Document) -> Any:
    """Return what `document` holds, with the default `output`, unless its format is newer."""
    content = document.content or {}
    if isinstance(content, dict):
        check_format(content.get("format") or FORMAT, document.path)
        content["output"] = content.get("output") or Path("outputs", document.path.stem)
    return content


def load_config(path: Path) -> Config:
    """Read a config, reporting all its mistakes together, with their lines."""
    document = read_yaml(path)
    content = _content(document)
    for key in ("target",), ("corpus", "where"), ("corpus", "strip"), ("mask", "except"):
        document.check_uncut(key)
    document.check_uncut(("annotation", "exclude"))
    config = check(document, Config, content)
    document.raise_problems()
    assert config is not None
    corpus = content["corpus"]
    config._own_corpus = fingerprint(corpus["path"] if isinstance(corpus, dict) else corpus)
    return config
