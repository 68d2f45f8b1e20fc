"""The public class, put together from the groups of verbs."""

from slowwave.api.adopting import Adopting
from slowwave.api.explaining import Explaining
from slowwave.api.keeping import Keeping
from slowwave.api.managing import Managing
from slowwave.api.operating import Operating
from slowwave.api.reviewing import Reviewing
from slowwave.api.running import Running
from slowwave.api.searching import Searching
from slowwave.api.transferring import Transferring


class Workspace(Running, Keeping, Searching, Explaining, Reviewing, Transferring, Adopting, Managing, Operating):
    """One agent's memory. Each method is the verb of the same name, and returns what its `--json` prints."""
