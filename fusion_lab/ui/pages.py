"""The catalogue of pages. A page's key is its file in ``pages/`` and its address."""

from dataclasses import dataclass

import streamlit as st


@dataclass(frozen=True)
class Page:
    key: str
    group: str
    name: str
    icon: str
    question: str
    lead: str = ""

    @property
    def path(self) -> str:
        return f"pages/{self.key}.py"

    @property
    def shows_results(self) -> bool:
        """Whether it is about the one study in use."""
        return (self.group == "Results" and self.key != "runs") or self.key in ("home", "predict", "export")


_PURPOSE = "Combine several classifiers on your own table, see how the combining works, and learn whether it helped."

FIRST_LESSON = "learn_fusion"  # the one entry that the lessons have in the menu
PAGES = {
    page.key: page
    for page in (
        Page("home", "Start", "Home", "home", "Fusion Lab", _PURPOSE),
        Page("data", "Start", "Data", "table", "Was my file read correctly?"),
        Page("setup", "Start", "Set up", "tune", "Which classifiers and rules?"),
        Page("compare", "Results", "Compare", "leaderboard", "Did combining help?"),
        Page("mistakes", "Results", "Mistakes", "grid_view", "Where are the mistakes?"),
        Page("diversity", "Results", "Diversity", "diversity_3", "Do the classifiers fail differently?"),
        Page("templates", "Results", "Templates", "view_module", "How do decision templates decide?"),
        Page("search", "Results", "Search", "search", "Which combination is best, and how much of that is luck?"),
        Page("risk", "Results", "Risk", "monitor_heart", "Can the probabilities be trusted?"),
        Page("runs", "Results", "Runs", "stacks", "Which model does best across my runs?"),
        Page("scores", "Use", "Existing scores", "labs", "How good are the scores that I already have?"),
        Page("predict", "Use", "Predict", "person_add", "What about new data?"),
        Page("export", "Use", "Export", "download", "What goes in my paper?"),
        Page("learn_knn", "Learn", "Nearest neighbours", "scatter_plot", "How do the nearest neighbours vote?"),
        Page("learn_trees", "Learn", "Decision trees", "account_tree", "How does a tree choose its questions?"),
        Page("learn_svm", "Learn", "Support vectors", "align_horizontal_center", "What is the widest margin?"),
        Page("learn_roc", "Learn", "Thresholds and ROC", "show_chart", "What does moving the threshold do?"),
        Page("learn_validation", "Learn", "Validation", "splitscreen", "How do we know how good a classifier is?"),
        Page("learn_fusion", "Learn", "Why fusion works", "merge", "Why does fusion work?"),
        Page("learn_by_hand", "Learn", "Fusion by hand", "calculate", "What does each rule make of the same opinions?"),
    )
}


def current_page() -> Page:
    return PAGES[st.session_state.get("_page", "home")]


def link(key: str, label: str | None = None) -> None:
    """A link to another page, which keeps the visitor's work."""
    page = PAGES[key]
    default = f"Lesson: {page.name}" if page.group == "Learn" else page.name
    st.page_link(page.path, label=label or default, icon=f":material/{page.icon}:")
