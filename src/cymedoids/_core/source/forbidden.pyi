from cymedoids._core.runtime.call import Call
from cymedoids._core.source.handle import Distances

def admitting_infinity(call: Call, distances: Distances) -> Distances: ...
