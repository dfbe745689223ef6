#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/cli/commands.hpp"
#include "coordinator/text/case_text.hpp"
#include "schema/base/error.hpp"
#include "schema/wire/http.hpp"

namespace grinder {

int list_cases(const Invocation& invocation) {
  const bool is_of_run = invocation.has("run");
  const std::string filters =
      query_from(invocation, {"class", "variant", "cursor"}) +
      (invocation.has("search") ? "&q=" + wire::percent_encoded(invocation.setting("search")) : "");
  if (is_of_run && !filters.empty()) throw BadInput("--run", "it goes with no filter");
  if (is_of_run && !to_integer(invocation.setting("run"))) throw BadInput("--run", "expected a run's number");
  Session session(invocation.connection);
  const std::string grind = grind_path(invocation.grind);
  const Style style = Style::for_stream(STDOUT_FILENO);
  if (is_of_run) {
    const Json page = session.get(fmt::format("{}/runs/{}/cases", grind, invocation.setting("run")));
    print(invocation.json ? page.dump_pretty() + "\n" : cases_of_run_text(page, style));
    return 0;
  }
  const std::string path = grind + "/cases?limit=" +
                           (invocation.has("limit") ? wire::percent_encoded(invocation.setting("limit")) : "10000") +
                           filters;
  Json all = session.get(path);
  Json::Array items = all["items"].items();
  for (Json page = all; !invocation.has("limit") && !page["next_cursor"].is_null();
       all.set("next_cursor", page["next_cursor"])) {
    page = session.get(path + "&cursor=" + page["next_cursor"].text());
    items.insert(items.end(), page["items"].items().begin(), page["items"].items().end());
  }
  all.set("items", std::move(items));
  print(invocation.json ? all.dump_pretty() + "\n"
                        : case_list_text(all, invocation.grind, session.connection_arguments(), style));
  return 0;
}

}  // namespace grinder
