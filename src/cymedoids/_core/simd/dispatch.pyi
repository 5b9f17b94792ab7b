LEVELS: tuple[str, ...]
COARSE_LEVELS: tuple[str, ...]
level: str
coarse_level: str

def use(name: str) -> None: ...
def use_coarse(name: str) -> None: ...
