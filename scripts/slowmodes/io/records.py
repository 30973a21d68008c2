"""Typed records that jobs pass to each other as JSON files."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from slowmodes.errors import SlowmodesError
from slowmodes.io.files import PathLike, read_json, write_json


class Record(BaseModel):
    """An immutable record that round-trips through JSON, NaN and infinity included."""

    model_config = ConfigDict(frozen=True)

    def write(self, path: PathLike) -> None:
        """Write the record atomically to the JSON file `path`."""
        write_json(path, self.model_dump())

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read and validate the JSON file `path`."""
        try:
            return cls.model_validate(read_json(path))
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            raise SlowmodesError(
                f"{path} is not a {cls.__name__} of this release ({field}: {problem['msg']}). "
                "Delete it, and run the workflow again."
            ) from None
