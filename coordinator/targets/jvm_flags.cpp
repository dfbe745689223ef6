#include "coordinator/targets/jvm_flags.hpp"

#include "schema/base/text.hpp"
#include "schema/reports/pattern.hpp"

namespace grinder {
namespace {

bool has_known_shape(std::string_view flag) {
  static const Pattern shapes{
      R"(\A(?:-X[A-Za-z].*|-D[\w.-]+(?:=[\w.,+-]*)?|-(?:e|d)s?a|-(?:server|client)|-verbose(?::[a-z,]+)?)"
      R"(|--enable-preview|--(?:add-(?:opens|exports|reads|modules)|limit-modules|enable-native-access|illegal-[a-z-]+)"
      R"(|sun-misc-unsafe-memory-access|finalization)=\w[\w./=,-]*)\z)"};
  return shapes.found_in(flag);
}

bool runs_or_loads_code(std::string_view flag) {
  static const Pattern harmless_file{R"(\A-XX:(?:ErrorFile|LogFile|HeapDumpPath|ReplayDataFile)=)"};
  static const Pattern loading{
      R"((?i)\A-XX:\w*(?:error|flags|file|path|library|engine|from|to|address|cache|dir\w*|configuration)=)"
      R"(|\A-XX:\+(?:ManagementServer|ShowMessageBoxOnError))"
      R"(|\A-X(?:run|options|bootclasspath|jcl|xlibrary|patch|service)|\A-X(?:dump|trace).*(?:tool|exec))"
      R"(|\A-D[^=]*(?:management|loader|library|command|cmd|exec|program|shell|launch|agent|proxy|docker|container))"
      R"(|\A-D[^=]*(?:path|home|security\.(?:manager|policy|properties)|javatest|jtreg))"};
  static const Pattern number{R"((?i)\A-XX:\w+=\d+[kmgt]?\z)"};
  return loading.found_in(flag) && !harmless_file.found_in(flag) && !number.found_in(flag);
}

// In a class's name a slash follows a letter. A shell finds .. with .*, and OpenJ9 fills in %home and the like.
bool leaves_workspace(std::string_view flag) {
  static const Pattern outside{R"([^\w*]/|[=:,(/]\.[*\[]|\.\.|%(?:[^ptYmdHMSs]|s[^e]|$))"};
  return outside.found_in(flag);
}

// Where a playlist does not quote them, bash would make two flags of {a,b}. A test's own script may expand $IFS.
bool would_be_expanded(std::string_view flag) {
  static const Pattern expanded{R"(\{[^}]*[{,]|[^\w$]\$|\$(?:[({\[]|[A-Z_]{2}))"};
  return expanded.found_in(flag);
}

}  // namespace

std::string problem_with_jvm_flags(std::string_view flags) {
  static const Pattern odd_character{R"([^\w .,:=+*/(){}\[\]$%-])"};
  static const Pattern two_words{R"((--(?:add-[a-z]+|limit-modules|enable-native-access)) +)"};
  static const Pattern assertions{R"(\A-(?:ea|da):[\w.]+\z)"};
  const std::string advice = "; give it with --jit, which a trigger token cannot";
  if (odd_character.found_in(flags))
    return "expected JVM flags without quotes or any of ;&|<>`\\, which TKG would run. In a method's filter * stands "
           "for "
           "those";
  const std::string words = two_words.replaced(std::string(flags), R"(\1=)");
  for (const std::string_view flag : split(words, ' ')) {
    if (flag.empty() || assertions.found_in(flag)) continue;
    const char* fault = !has_known_shape(flag)     ? " is not a JVM flag that is known to be harmless"
                        : runs_or_loads_code(flag) ? " could run other code"
                        : leaves_workspace(flag)   ? " could name a file outside the workspace"
                        : would_be_expanded(flag)  ? " could be expanded by a shell"
                                                   : nullptr;
    if (fault != nullptr) return shortened(flag, 200) + fault + advice;
  }
  return "";
}

}  // namespace grinder
