"""irrCAC's side of `agreement_speed`, run in irrCAC's own environment."""

import json
import sys
import time

import numpy as np
import pandas as pd
from irrCAC.raw import CAC


def main() -> None:
    ratings = pd.DataFrame(np.load(sys.argv[1]))
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        found = CAC(ratings, categories=[1, 2, 3], digits=17).gwet()["est"]
        seconds.append(time.perf_counter() - start)
    print(
        json.dumps({"seconds": min(seconds), "ac1": found["coefficient_value"], "se": found["se"]})
    )


if __name__ == "__main__":
    main()
