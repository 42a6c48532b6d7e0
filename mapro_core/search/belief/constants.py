"""Every number that the belief assumes, with its reason. Effects are shares of the whole score."""

import numpy as np

# How much one change of wording matters differs a hundredfold between models, so it is learned, from this grid.
SCALES = np.array([0.01, 0.03, 0.06, 0.12])

# Sizes, in scales.
WHOLE_PROMPT = 2.5  # Another prompt altogether matters as much as several edits.
ANOTHER_MODEL = 8.0  # It may change nothing or ruin the score, however little the wording matters.
SIDE_EFFECT = 0.5  # A rule for one kind of row does less to the others than a general instruction does.
# A few rules do far more harm than the rest. This is added for one that broke every passing row tried, or half of it
# for one that broke half. It is a harm, so that such a rule is never credited with what others fixed beside it.
BREAKING, BREAKING_HARM = 2.0, -4.0
LEAST_PASSING_ROWS = 8  # One broken row of two is not taken for half of all rows.
TWO_PROMPTS = 1.5  # How well two whole prompts suit each other matters less than either, but is far from nothing.
HALF_A_PAIR = 2.0
HALF_A_PAIR_HARM = -2.0  # The mutator says that one half would hurt without the other.

# What a mutation does on the rows that it is aimed at: anything from nothing to fixing them all.
AIMED_MEAN = 0.2
AIMED_SD = 0.3
MUTATOR_SD = 0.3  # shared by all mutations: a good mutator's mostly work, and a weak one's mostly do not

LEVEL_MEAN, LEVEL_SD = 0.5, 0.3  # The starting score may be anywhere.

# Two rollouts of one row mostly agree. How far is learned, from these pairs: the correlation of two rollouts of the
# same prompts, which is lower where replies vary, and the share of it that is left after a change of size 1.
ROW_LIKENESS = ((0.97, 0.96), (0.93, 0.8), (0.65, 0.9), (0.2, 0.9))
IMAGINED_ROLLOUTS, IMAGINED_VARIANCE = 4, 0.2  # so that a few equal scores do not make the noise look like nothing

# A judge's opinion of size 1 moves an effect by so many scales. The judge starts with some trust, and may lose it all.
TRUSTS = np.array([-0.2, 0.0, 0.2, 0.45, 0.8])
TRUST_PRIOR = np.array([0.03, 0.1, 0.17, 0.35, 0.35])
NO_TRUST = 1  # the place of 0 among them: the fit that is shown as "measured"
LEAST_TRUST = 0.1  # A judge whose opinions correlate less than this with results is not worth hearing.
JUDGEMENT_NOISE = 1.5  # the variance of one judgement, over that of the judge's settled opinion
JUDGED_INTERPLAY = 0.25  # What it sees in one pair rests on one cell, and its opinion of a candidate on many.

# Every token is paid for on every later call: prompts that double a rollout's tokens must gain this much.
PRICE_OF_DOUBLING = 0.04

# The fit keeps the first and the latest rollouts, so that a round takes the same time all run long.
FIRST_KEPT, LATEST_KEPT = 80, 400
FIRST_KEPT_WITH_MODELS = 320  # The first rollouts are then the only ones that compare the models.
DRAWS = 64
