"""How one strategy, with one set of settings, stands over the conversations of a comparison."""

from memory_core.lab.compare.standing.costs import Costs
from memory_core.lab.compare.standing.memory import Memory
from memory_core.lab.strategies.choice import describe_settings
from memory_core.lab.strategies.registry import label_of
from memory_core.text.language import _


class Standing(Costs, Memory):
    """A strategy's runs, with what they cost (costs.py) and what they remember (memory.py)."""

    @property
    def label(self) -> str:
        """The name to show, with whatever tells it from others of the same strategy."""
        if self.is_repriced:
            return _("Your log, repriced")
        settings = describe_settings(self.settings, self.strategy) or (_("defaults") if self.setup.all_settings else "")
        label = label_of(self.strategy) + (f" ({settings})" if settings and self.namesakes else "")
        return f"{label} #{self.twin_number}" if self.twin_number else label

    def qualifies(self, keep: float) -> bool:
        """Return whether it may win: it ran well, is shown to meet the bar `keep`, and fits the model."""
        return self.sound and not self.unmeasured and self.remembers(keep) and self.fits and not self.unproven(keep)
