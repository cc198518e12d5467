"""Run the benchmarks, and print their tables as Markdown.

Each module here that has `SECTIONS` maps names to functions of (shape names, seed).
"""

import argparse
import secrets
import warnings
from importlib import import_module
from pkgutil import iter_modules

import benchmarks
from benchmarks import shapes

modules = [
    import_module(f"benchmarks.{each.name}") for each in iter_modules(benchmarks.__path__) if each.name != "__main__"
]
SECTIONS = {name: main for module in modules for name, main in getattr(module, "SECTIONS", {}).items()}

parser = argparse.ArgumentParser("python -m benchmarks", description="Time optbench beside its peers.")
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"default: all of {', '.join(SECTIONS)}")
parser.add_argument("--shapes", nargs="+", choices=shapes.NAMES, default=shapes.NAMES)
parser.add_argument(
    "--seed", type=int, default=secrets.randbelow(10_000), help="of the fresh shapes; default: a new one"
)
arguments = parser.parse_args()
if unknown := set(arguments.sections) - set(SECTIONS):
    parser.error(f"unknown section {unknown.pop()}; choose from {', '.join(SECTIONS)}")

warnings.simplefilter("ignore")  # peers warn that a fixed number of epochs did not converge
print(f"Fresh shapes are drawn from seed {arguments.seed}.")
for section in arguments.sections or SECTIONS:
    SECTIONS[section](arguments.shapes, arguments.seed)
