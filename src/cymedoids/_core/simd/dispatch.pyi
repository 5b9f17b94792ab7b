LEVELS: tuple[str, ...]
level: str

def use(name: str) -> None: ...
