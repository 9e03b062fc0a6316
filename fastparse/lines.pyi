from fastparse.quoting import Quoting

def vector_paths() -> list[str]: ...
def use_vector_path(name: str) -> None: ...

class Lines:
    def __init__(
        self,
        separator: bytes,
        other_separator: bytes = ...,
        other_min_fields: int = ...,
        quoting: Quoting = ...,
    ) -> None: ...
