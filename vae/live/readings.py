"""The figures of one pass in words: a heading, a value and a note for each."""

from vae.live.subject import Subject

Reading = tuple[str, str, str]

SURE = 0.85  # below this chance, the runner-up is named
VERY_UNUSUAL = 99  # a percentile


def readings(
    subject: Subject, chances: list[float], unusual: int, cost: float, kl: float, draw: int
) -> list[Reading]:
    model = subject.model
    where = f"At draw {draw}" if draw else "At the posterior mean"
    costs = [("Cost of this image", model.likelihood.in_words(cost), where)]
    if model.variational:
        against = "To N(0, I)" + ("" if subject.textbook_prior else ", which is not its prior")
        costs.append(("KL cost", f"{kl:.1f} nats", against))
    return [likeness(subject, chances, unusual), *costs]


def likeness(subject: Subject, chances: list[float], unusual: int) -> Reading:
    domain = subject.model.domain
    things = "digits" if domain.kind == "digits" else "pictures"
    rarity = f"More unusual than {unusual}% of real {things}."
    if len(subject.classes_known) < 2:
        return "", "Very unusual" if unusual >= VERY_UNUSUAL else "Familiar", rarity
    (best, first), (_, second), *_ = sorted(zip(chances, domain.classes, strict=True), reverse=True)
    if unusual >= VERY_UNUSUAL:
        verdict = f"Very unusual; nearest is {first}"
    elif best < SURE:
        verdict = f"Not sure: {first}, or maybe {second}"
    else:
        verdict = f"Looks like {first}"
    by = "A separate reader, from the pixels" if domain.kind == "digits" else "Judged from the code"
    return by, verdict, rarity
