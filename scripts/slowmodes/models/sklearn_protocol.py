"""scikit-learn's parameter and introspection protocol, for a dataclass.

Inheriting from `BaseEstimator` would add a second to every import, and its `clone` rejects a
constructor that validates. So scikit-learn is imported only by the methods that it calls itself.
"""

from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

from slowmodes.errors import SlowmodesError

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from sklearn.utils.metadata_routing import MetadataRequest


@dataclass(eq=False)
class SklearnProtocol:
    """The dataclass fields are the parameters, and `__post_init__` validates them."""

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Get the constructor's arguments by name. `deep` is ignored: none is an estimator."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def set_params(self, **params: Any) -> Self:
        """Validate `params` as the constructor does, and set them.

        A changed value discards the fit. After an error the estimator is unchanged.
        """
        current = self.get_params()
        if unknown := [name for name in params if name not in current]:
            raise SlowmodesError(
                f"{type(self).__name__} has no parameter {unknown[0]!r}. "
                f"Choose from {', '.join(current)}."
            )
        unfitted = replace(self, **params)
        if unfitted.get_params() != current:
            self.__dict__ = vars(unfitted)
        return self

    def get_metadata_routing(self) -> "MetadataRequest":
        """Request `log_weights` for `fit` and `score`, and `checkpoint` for `fit`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="checkpoint", alias=True)
        request.fit.add_request(param="log_weights", alias=True)
        request.score.add_request(param="log_weights", alias=True)
        # `Pipeline.score` always routes sample_weight=None. Any other value stays an error.
        request.score.add_request(param="sample_weight", alias=None)
        return request

    @property
    def _metadata_request(self) -> "MetadataRequest":
        """scikit-learn 1.6's default scorer reads this, and otherwise drops `log_weights`."""
        return self.get_metadata_routing()

    def __sklearn_clone__(self) -> Self:
        return replace(self)

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(one_d_array=True, three_d_array=True),
        )
