"""Objects from records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from treekernels.encoders.outside import NameInFile
from treekernels.model_file.record import Record
from treekernels.model_file.registry import class_named
from treekernels.sparse_rows import SparseRows

_TO_BUILD = {Record, SparseRows, list, tuple, dict}


@dataclass
class Builder:
    """A record gives one object, however often it is referred to."""

    # Outside models: by name, or by the class of the encoders that use them.
    models: Mapping[Any, object] = field(default_factory=dict)
    uses_scipy: bool = False
    _built: dict[Record, Any] = field(default_factory=dict, init=False)

    def build(self, value: Any) -> Any:
        """The value with an object in place of each record."""
        if type(value) in (list, tuple) and not _TO_BUILD.isdisjoint(map(type, value)):
            return type(value)(map(self.build, value))
        if type(value) is dict:
            return dict(zip(value, self.build(list(value.values())), strict=True))
        if type(value) is SparseRows and self.uses_scipy:
            return value.tocsr()
        if type(value) is Record:
            if value not in self._built:
                self._built[value] = self._object(value)
            return self._built[value]
        return value

    def _object(self, record: Record) -> Any:
        if record.name == "Pipeline":
            from sklearn.pipeline import Pipeline

            return Pipeline(self.build(record.parameters["steps"]))
        if (kind := class_named(record.name)) is None:
            raise ValueError(f"it holds a {record.name}, which this release does not know")
        parameters, named = self.build(record.parameters), {}
        for parameter, encoder in getattr(kind, "_outside_parameters", dict)().items():
            if parameters.get(parameter) is not None:
                name = str(parameters[parameter])
                given = self.models.get(name, self.models.get(encoder, NameInFile(name)))
                parameters[parameter], named[parameter] = given, (name, given)
        model = kind(**parameters)
        if named:
            model._named = named
        for attribute, value in record.fitted.items():
            if attribute not in model._stored:
                raise ValueError(f"a {record.name} has no attribute {attribute}")
            setattr(model, attribute, self.build(value))
        # A scorer or a fitted step has its state as its parameters.
        if record.fitted or (hasattr(model, "_check_loaded") and not getattr(model, "_stored", ())):
            model._check_loaded()
        return model
