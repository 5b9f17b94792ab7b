from collections.abc import Callable

class Call:
    def __init__(
        self,
        n_threads: int,
        progress: Callable[[str, int, int | None, float | None], object] | None = None,
    ) -> None: ...
