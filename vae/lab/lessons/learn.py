"""Learn: the ideas of a VAE lecture, in order, each as one thing to touch."""

from functools import partial

from vae.lab.lessons import beta, bound, costs, one_pass, playground, repair, style, why
from vae.lab.panel import Panel, Scene

# By the names that links use.
LESSONS = {
    "why": why.LESSON,
    "pass": one_pass.LESSON,
    "costs": costs.LESSON,
    "beta": beta.LESSON,
    "playground": playground.LESSON,
    "style": style.LESSON,
    "repair": repair.LESSON,
    "bound": bound.LESSON,
}
VIEWS = [lesson.view for lesson in LESSONS.values()]


def page(panel: Panel) -> Scene:
    titles = {name: lesson.title for name, lesson in LESSONS.items()}
    name = panel.choice("lesson", "Lesson", titles, "why", "buttons")
    if (asked := panel.session.get("learn.lesson")) not in (None, name):
        panel.session.notify(f"There is no lesson called {asked!s:.40}, so this is the first.")
    panel.parts.clear()  # turning to a lesson is nothing to undo
    lesson, later = LESSONS[name], list(LESSONS)[list(LESSONS).index(name) + 1 :]
    panel.heading, panel.name = ("Learn", ""), f"learn/{name}"
    panel.folder = f"lessons/{lesson.declare.__module__.rpartition('.')[2]}"
    if later:
        panel.button(
            "next", f"Next: {titles[later[0]]} →", partial(panel.handlers["lesson"], later[0])
        )
    else:
        panel.button("next", "Next: train your own →", partial(panel.session.go_to, "train"))
    scene = lesson.declare(panel)
    return lambda: {"words": lesson.words()} | scene()
