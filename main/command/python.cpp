#include "main/command/python.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "configuration/sequence_file.hpp"
#include "stream/error.hpp"

namespace blau {
namespace {

/// Runs the module that its first argument names. The working folder is left out of the search for the package.
constexpr const char* starter = R"(
import importlib.util, runpy, sys
sys.path[:] = filter(None, sys.path)
if importlib.util.find_spec("blau") is None:
    print(f"blau: this needs the Python package, which {sys.executable} lacks. Run 'pip install .' in Blau's folder.",
          file=sys.stderr)
    sys.exit(2)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
)";

std::string& interpreter() {
  static std::string path = "python3";
  return path;
}

/// The words of the command, and the list that points into them.
class PythonCall {
public:
  PythonCall(const std::string& module, const Arguments& arguments) : words_{interpreter(), "-c", starter, module} {
    words_.insert(words_.end(), arguments.begin(), arguments.end());
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
  }
  PythonCall(const PythonCall&) = delete;
  PythonCall& operator=(const PythonCall&) = delete;

  bool succeeds() const {
    pid_t child = 0;
    if (const int code = posix_spawnp(&child, pointers_[0], nullptr, nullptr, pointers_.data(), environ)) fail(code);
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
  }

  [[noreturn]] void replace_this_program() const {
    execvp(pointers_[0], pointers_.data());
    fail(errno);
  }

private:
  [[noreturn]] void fail(int code) const {
    throw Error("cannot start {}: {}. Install Python, and put it on the path.", words_[0],
                std::generic_category().message(code));
  }

  Arguments words_;
  std::vector<char*> pointers_;
};

Configuration run_script(const std::filesystem::path& script) {
  // The answer has a file of its own, so that the script may print.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> answer(std::tmpfile(), std::fclose);
  if (!answer) throw Error("{}: there is no room for a temporary file. Free some space in /tmp.", script.string());
  const std::string answer_path = fmt::format("/proc/self/fd/{}", fileno(answer.get()));
  const bool has_succeeded = PythonCall("blau._script", {script.string(), answer_path}).succeeds();
  std::ifstream file(answer_path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (!has_succeeded || text.empty()) {
    throw Error("{} gave no configuration. It must run to its end, and leave one in `config`.", script.string());
  }
  return read_sequence_text(text, script.filename());
}

}  // namespace

void use_python(std::string path) { interpreter() = std::move(path); }

Configuration load_sequence_or_script(const std::string& name) {
  return name.ends_with(".py") ? run_script(name) : load_configuration(name);
}

ExitStatus run_python_command(const std::string& module, const Arguments& arguments) {
  PythonCall(module, arguments).replace_this_program();
}

}  // namespace blau
