"""Every number that shapes cross-vote's answer, and how it was chosen."""

# Fitted by `python -m benchmarks.crossvote`, which checks these values.
POWER = 1.1  # of the shares in Eq. 5: the least Brier score on the gold of 52 public sets
DEVIATION = 0.62  # of the shift in Eq. 8: the least whose range holds on 90% of those sets
SUSPICION = 50.0  # Eq. 4: the most that leaves simulated independent crowds calibrated

# Round numbers, set by hand with those sets and simulated crowds in view.
ASSUMED_SKILL = 0.7  # Eq. 1
CROWD_VOTES = 20.0  # made-up votes of the assumed skill, added to the whole crowd's
WORKER_VOTES = 2.0  # made-up votes of the crowd's skill, added to each worker's
SMOOTHING = 0.5  # Eq. 3: made-up votes on each item, spread by frequency
GUESSERS_SMOOTHING = 5.0  # the same, where the whole crowd is shown to guess
LUCKY_NATS = 2.0  # Eq. 4: what each entry of a table of confusions may gain by luck
BEYOND_CHANCE = 5.0  # standard errors by which agreement must exceed chance
LEAST_KAPPA = 0.1  # a crowd whose agreement is shown to be lower guesses
MODEST_SKILL = 0.3  # a worker is named as guessing if their votes speak against this skill
GUESSING_ODDS = 100.0  # by these odds
LEAST_INFORMATION = 0.1  # as a share of gold's, that other votes must give to judge a worker
JUDGED_VOTES = 20.0  # that rule is for workers with this many votes, and less information
FLOOR = 1e-4  # Eq. 5: spread evenly over the classes, since no votes give certainty
PROBABILITY_FLOOR = 0.02  # Eq. 6: spread over the classes, so that a model's 0 is not final
OUTSIDE_CENTRE = (0.6, 0.4, 0.0)  # Eq. 6: the prior of the weights when they predict a vote
OUTSIDE_DEVIATIONS = {"features": (0.3, 0.5, 5.0), "probabilities": (0.3, 0.5, 0.5)}
LEAST_TEMPERATURE = 0.4  # a change in those weights is scaled up by at most 1 / 0.4
LEAST_DESCRIBED = 3  # items with features and votes, to learn from
PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)  # that the regression on features tries
GOLD_DEVIATIONS = (0.3, 0.4, 0.3)  # Eq. 7: the priors of a term, a class and a worker
LEAST_POWER = 0.05  # gold may flatten the score, but not turn it over
ENOUGH_GOLD = 50  # random answers that test the confidences of a job without overlap
SLOPE_TO_SHIFT = 0.35  # Eq. 8: the ratio of their deviations
NO_COINCIDENCE = 1e-6  # a run of one label that is less likely than this marks a constant worker

# The search for copies, set by hand on simulated crowds.
COPY_KAPPA = 0.6  # the least agreement inside a block
COPY_EXCESS = 1.5  # how many times it must exceed what skill explains
CREDIBLE_KAPPA = 0.25  # workers outside a block who agree this well do not merely guess
NEARLY_AS_CLOSE = 0.8  # a member's kappa with the block, over the closest member's
COPY_VOTES = 20  # that a member must share with the rest of the block
USUAL_SIZE = 0.9  # the quantile of the votes on an item, past which it counts no more

# Limits on the work. Raising one changes answers little.
ROUNDS = 30  # of expectation-maximisation
SETTLED = 1e-4  # it stops once the known votes shift by less than this share
STEPS_PER_ROUND = 4  # telling knowledge from habit is slow, and needs no pass over the votes
HIDDEN_CELLS = 2**17  # hidden votes times classes,
LEAST_HIDDEN = 2000  # but at least this many votes
FEW_CLASSES = 16  # more are merged for the duel, and gold cannot turn votes against their label
GOLD_CELLS = 2**21  # gold labels times classes
TRAINING_ITEMS = 10_000  # for gold, and for the features,
LANDMARKS = 500  # where this many of them centre a kernel
COMPARED_WORKERS = 1000  # the busiest, in the search for copies
COMPARED_VOTES = 100_000  # of theirs,
COMPARED_PAIRS = 50_000_000  # and pairs of votes on one item
COMPARED_CLASSES = 256  # more are merged to find the agreement of chance
COPY_SEEDS = 32  # workers from whom blocks are grown at one time,
GROWTH_ROUNDS = 6  # in this many rounds
