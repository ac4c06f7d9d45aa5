"""STUMPY's answers on small clean series, pickled to standard output. Run with NUMBA_DISABLE_JIT=1."""

import pickle
import sys

import numpy as np

M = 12
WALKS = np.random.default_rng(7).normal(size=(3, 160)).cumsum(axis=1)
QUERY = np.random.default_rng(8).normal(size=M).cumsum()
RADIUS = 2.0


def answers(stumpy, normalize):
    values, given = WALKS[0], {"normalize": normalize}
    stumpy.config.STUMPY_EXCL_ZONE_DENOM = 2  # |i - j| <= m / 2 is trivial
    profile = stumpy.stump(values, M, **given).astype(float)
    multi = stumpy.mstump(WALKS, M, **given)
    found = {
        "profile": profile,
        "longer": stumpy.stump(values, 16, **given).astype(float),
        "chain": stumpy.allc(*profile[:, 2:].T.astype(int))[1],
        "multi": multi,
        "farthest": stumpy.mstump(WALKS, M, discords=True, **given),
        "subspaces": [stumpy.subspace(WALKS, M, at, to, 1, **given) for at, to in enumerate(multi[1][1])],
        "snippets": {part: stumpy.snippets(values, 16, 3, s=part, **given) for part in (8, 16)},
        "mpdist": stumpy.mpdist(WALKS[0], WALKS[1], M, **given),
        "consensus": stumpy.ostinato(list(WALKS), M, **given),
    }
    pan = stumpy.stimp(
        values, M, 16, 4, percentage=1.0, **given, **{"pre_scrump" if normalize else "pre_scraamp": False}
    )
    pan.update()
    pan.update()
    found["pan"] = dict(zip(pan.M_, pan.P_, strict=True))
    stumpy.config.STUMPY_EXCL_ZONE_DENOM = M / (M - 1.5)  # results do not overlap
    found["matches"] = stumpy.match(QUERY, values, max_distance=np.inf, **given).astype(float)
    radius = RADIUS if normalize else 3 * RADIUS
    found["motifs"] = stumpy.motifs(values, profile[:, 0], max_distance=radius, cutoff=np.inf, **given)
    return found


if __name__ == "__main__":
    import stumpy

    pickle.dump({normalize: answers(stumpy, normalize) for normalize in (True, False)}, sys.stdout.buffer)
