"""The specification of a Terraform program: from its plan, or from its text alone."""

from refine.domains.terraform.specification.from_plan import planned
from refine.domains.terraform.specification.from_text import written

__all__ = ["planned", "written"]
