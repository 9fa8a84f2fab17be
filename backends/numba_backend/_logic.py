from optest.backends._families import Family
from optest.backends.numba_backend._support.elementwise import mapped

kernels = Family()

kernels.op("equal")(lambda x, y: mapped(lambda x, y: x == y, x, y, dtype=bool))
kernels.op("less")(lambda x, y: mapped(lambda x, y: x < y, x, y, dtype=bool))
