#include "tools/tilec/messages.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>

#include "tilec/error.h"
#include "tools/tilec/command_line.h"
#include "tools/tilec/exit_status.h"

namespace tilec::tool {
namespace {

std::string_view environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

int say(int status, std::string_view label, std::string_view message, std::string_view note = "") {
  const std::string shown = wants_color() ? fmt::format("\033[1;31m{}:\033[0m", label) : fmt::format("{}:", label);
  write_standard_error(fmt::format("tilec: {} {}\n", shown, message));
  if (!note.empty()) write_standard_error(fmt::format("note: {}\n", note));
  return status;
}

int say_bug(const std::exception& error) {
  return say(kBug, "internal error", error.what(),
             "this is a bug in tilec; please report it with the source and the command line");
}

}  // namespace

bool wants_color() {
  return isatty(STDERR_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

void write_standard_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

int exit_status_of(const std::function<int()>& command) {
  try {
    return command();
  } catch (const UsageError& error) {
    return say(kWrongCommandLine, "error", error.what(), "'tilec --help' lists the commands and options");
  } catch (const CompileError& error) {
    write_standard_error(error.what());
    return kError;
  } catch (const FaultError& error) {
    write_standard_error(fmt::format("{}\n", error.what()));
    return kFault;
  } catch (const InternalError& error) {
    return say_bug(error);
  } catch (const Error& error) {
    return say(kError, "error", error.what());
  } catch (const std::bad_alloc&) {
    return say(kError, "error", "out of memory");
  } catch (const std::exception& error) {
    return say_bug(error);
  }
}

}  // namespace tilec::tool
