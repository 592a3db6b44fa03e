# Python loads this into every process of a check. Under pytest and unittest it writes down what the tests did, as
# lines of JSON below DOMESTIQUE_RESULTS.
import os
import sys

FOLDER = os.environ.get("DOMESTIQUE_RESULTS")
# The files whose lines are to be followed.
FOLLOWED = set(filter(None, os.environ.get("DOMESTIQUE_FOLLOW", "").split("\n")))
descriptors = {}


def record(_open=os.open, _write=os.write, _pid=os.getpid, **fields):
    # A test may replace these functions with mocks, or fork.
    import json

    if _pid() not in descriptors:
        name = os.path.join(FOLDER, "%d.jsonl" % _pid())
        descriptors[_pid()] = _open(name, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    try:
        _write(descriptors[_pid()], (json.JSONEncoder(default=str).encode(fields) + "\n").encode())
    except OSError:
        pass


def claim(runner):
    """What a runner starts from here on is a test's own subject, and its results are not the project's."""
    if "DOMESTIQUE_RUNNER" in os.environ:
        return False
    os.environ["DOMESTIQUE_RUNNER"] = runner
    record(runner=runner)
    return True


class PytestObserver:
    def pytest_sessionstart(self, session):
        self.root = str(session.config.rootdir)
        # An old failure must not keep the other tests from running.
        session.config.option.maxfail = 0
        session.config.option.continue_on_collection_errors = True

    def note(self, report, **fields):
        file, _, name = report.nodeid.partition("::")
        status = "skipped" if hasattr(report, "wasxfail") and report.skipped else report.outcome
        crash = getattr(report.longrepr, "reprcrash", None)
        message = crash.message if crash else report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
        record(name=name, file=os.path.join(self.root, file), status=status, message=message, **fields)

    def pytest_collectreport(self, report):
        if not report.passed:
            self.note(report)

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.note(report, line=(report.location[1] or 0) + 1)


def observe_pytest(module):
    manager = module.PytestPluginManager
    start = manager.__init__

    def observed_start(self, *args, **kwargs):
        start(self, *args, **kwargs)
        if claim("pytest"):
            self.register(PytestObserver())

    manager.__init__ = observed_start


def observe_unittest(module):
    observed = []

    def wrap(name, status):
        original = getattr(module.TextTestResult, name)

        def method(self, test, *args):
            if not observed and claim("unittest"):
                observed.append(self)
                self.failfast = False
            original(self, test, *args)
            cause = args[-1] if args else ""
            if not observed or observed[0] is not self or cause is None:
                return
            file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
            message = "%s: %s" % (cause[0].__name__, cause[1]) if isinstance(cause, tuple) else cause
            record(name=(args[0] if name == "addSubTest" else test).id(), file=file, status=status, message=message)

        setattr(module.TextTestResult, name, method)

    for status, names in [
        ("passed", ["addSuccess"]),
        ("failed", ["addFailure", "addError", "addSubTest", "addUnexpectedSuccess"]),
        ("skipped", ["addSkip", "addExpectedFailure"]),
    ]:
        for name in names:
            wrap(name, status)


def followed_code(path, source):
    """Compiles a module with a call before each statement, which notes the line the first time that it runs."""
    import ast
    import builtins

    tree = ast.parse(source, path)
    lines = {}
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            statements = getattr(node, field, None)
            if not isinstance(statements, list):
                continue
            marked = []
            for statement in statements:
                is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
                if not is_text and getattr(statement, "module", None) != "__future__":
                    lines[statement.lineno] = "0"
                    call = ast.parse("if __unseen__[{0}]: __line_ran__({0})".format(len(unseen))).body[0]
                    unseen.append((path, statement.lineno))
                    for part in ast.walk(call):
                        ast.copy_location(part, statement)
                    marked.append(call)
                marked.append(statement)
            setattr(node, field, marked)
    record(loaded=path, lines=lines)
    builtins.__unseen__, builtins.__line_ran__ = unseen, line_ran
    return compile(tree, path, "exec", dont_inherit=True)


# The place of each statement, until it has run.
unseen = []


def line_ran(number):
    place, unseen[number] = unseen[number], None
    if place:
        record(loaded=place[0], lines={place[1]: "1"})


def observe():
    from importlib.machinery import SourceFileLoader

    observers = {"_pytest.config": observe_pytest, "unittest.runner": observe_unittest}
    get_code, exec_module = SourceFileLoader.get_code, SourceFileLoader.exec_module

    class Finder:
        """Has a runner's module observed once it is loaded."""

        @staticmethod
        def find_spec(name, path=None, target=None):
            if name not in observers:
                return None
            from importlib.machinery import PathFinder

            spec = PathFinder.find_spec(name, path)
            if spec and isinstance(spec.loader, SourceFileLoader):
                spec.loader.exec_module = lambda module: (exec_module(spec.loader, module), observers.pop(name)(module))
            return spec

    def observed_get_code(self, name):
        path = os.path.realpath(self.path) if os.path.basename(self.path) in names else None
        return followed_code(path, self.get_data(path)) if path in FOLLOWED else get_code(self, name)

    sys.meta_path.insert(0, Finder)
    names = set(map(os.path.basename, FOLLOWED))
    if FOLLOWED and sys.version_info >= (3, 8):
        SourceFileLoader.get_code = observed_get_code


def load_hidden_namesake():
    """This file has taken the place of any that the installation has under its name."""
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    spec = PathFinder.find_spec("sitecustomize", [it for it in sys.path if it != os.path.dirname(__file__)])
    if spec:
        spec.loader.exec_module(module_from_spec(spec))


if sys.version_info >= (3, 5):
    load_hidden_namesake()
    if FOLDER and os.path.isdir(FOLDER):
        observe()
