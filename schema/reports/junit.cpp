#include <algorithm>
#include <new>
#include <pugixml.hpp>

#include "schema/base/text.hpp"
#include "schema/reports/formats.hpp"

namespace grinder {
namespace {

std::string_view tag_of(const pugi::xml_node& node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

bool is_failure_tag(std::string_view tag) {
  return tag == "failure" || tag == "error";
}

bool is_retry_tag(std::string_view tag) {
  return tag.starts_with("flaky") || tag.starts_with("rerun");
}

// The element's text, which may come in several CDATA sections, after its message unless it repeats that.
std::string message_and_text(const pugi::xml_node& node) {
  std::string text;
  for (const pugi::xml_node& part : node.children()) text += part.value();
  // Surefire puts the stack of a failure that it retried in an element of its own.
  text += node.child("stackTrace").text().get();
  const std::string message = case_detail(trimmed(node.attribute("message").value()));
  text = case_detail(trimmed(text));
  return (text.starts_with(message) ? text : message + "\n" + text) + "\n";
}

CaseResult result_of(const pugi::xml_node& test) {
  const std::string status = lower_case(trimmed(test.attribute("status").value()));
  if (status.starts_with("fail") || status == "error") return CaseResult::failed;
  bool skipped = status == "notrun" || status == "disabled" || status == "skipped";
  bool retried = false;
  for (const pugi::xml_node& child : test.children()) {
    const std::string tag = lower_case(tag_of(child));
    if (is_failure_tag(tag)) return CaseResult::failed;
    skipped = skipped || tag == "skipped";
    retried = retried || is_retry_tag(tag);
  }
  if (skipped) return CaseResult::skipped;
  return retried ? CaseResult::retried : CaseResult::passed;
}

std::string detail_of(const pugi::xml_node& test, bool was_retried) {
  std::string failures;
  std::string output;
  for (const pugi::xml_node& child : test.children()) {
    if (is_failure_tag(tag_of(child)) || (is_retry_tag(tag_of(child)) && was_retried))
      failures += message_and_text(child);
    if (tag_of(child).starts_with("system-")) output += message_and_text(child);
  }
  // CTest leaves the failure element empty.
  return case_detail(trimmed(failures).empty() ? output : failures);
}

// pugixml walks without recursion, so depth costs no stack. Counts in headers are ignored: many writers get them wrong.
class CaseCollector : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    while (!suites_.empty() && suites_.back().depth >= depth()) suites_.pop_back();
    if (node.type() != pugi::node_element) return true;
    const std::string_view tag = tag_of(node);
    ends_with_case = tag == "testcase";
    if (tag == "testsuite" || tag == "testsuites") {
      saw_suite = true;
      suites_.push_back({depth(), case_name(node.attribute("name").value())});
    } else if (tag == "testcase") {
      add_case(node);
    } else if (is_failure_tag(tag) && !suites_.empty() && suites_.back().depth == depth() - 1) {
      add_suite_error(node);
    }
    return true;
  }

  Report report;
  bool saw_suite = false;
  bool ends_with_case = false;  // With one that is kept.

 private:
  struct Suite {
    int depth = 0;
    std::string name;
  };

  void add_case(const pugi::xml_node& node) {
    TestCase test{.suite = case_name(node.attribute("classname").value()),
                  .name = case_name(node.attribute("name").value()),
                  .result = result_of(node)};
    if (test.suite.empty() && !suites_.empty()) test.suite = suites_.back().name;
    if (has_failed_a_try(test.result)) test.detail = detail_of(node, test.result == CaseResult::retried);
    ends_with_case = report.add(std::move(test));
  }

  void add_suite_error(const pugi::xml_node& node) {
    if (report.flaw != Flaw::none) return;
    report.flaw = Flaw::failing;
    report.problem = trimmed("has an error in the suite " + suites_.back().name);
    report.detail = message_and_text(node);
  }

  std::vector<Suite> suites_;
};

bool ends_by_closing(std::string_view bytes, std::string_view root) {
  std::string tail(bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 256)));
  std::erase(tail, '\0');
  return trimmed(tail).ends_with("</" + std::string(root) + ">");
}

// Writers copy a NUL from a test's output as it is, and the parser would take it for the end. UTF-16 and UTF-32 have
// one among their first four bytes, and those at the very end are padding.
std::optional<std::string> without_nuls(std::string_view bytes) {
  const size_t first = bytes.find('\0');
  const size_t last_text = bytes.find_last_not_of('\0');
  if (first < 4 || first == std::string_view::npos || first > last_text) return std::nullopt;
  std::string text(bytes.substr(0, last_text + 1));
  std::replace(text.begin(), text.end(), '\0', '?');
  return text;
}

// Whether a document that ends before its first suite may have been the start of a report.
bool may_open_report(std::string_view bytes, const pugi::xml_node& root) {
  if (root) return std::string_view("testsuites").starts_with(tag_of(root)) && !root.first_child();
  return trimmed(without_bom(bytes)).starts_with('<');
}

}  // namespace

std::optional<Report> read_junit(std::string_view bytes) {
  const std::optional<std::string> repaired = without_nuls(bytes);
  if (repaired) bytes = *repaired;
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(bytes.data(), bytes.size());
  if (parsed.status == pugi::status_out_of_memory) throw std::bad_alloc();
  // After an error the document holds all that came before it.
  CaseCollector collector;
  document.traverse(collector);
  const pugi::xml_node root = document.document_element();
  const bool is_junit = collector.saw_suite || tag_of(root) == "testcase" || (!parsed && may_open_report(bytes, root));
  if (!is_junit) return std::nullopt;

  Report report = std::move(collector.report);
  // A case whose own tag is broken has half a name and no result, and would count as passed.
  const bool broken_tag =
      parsed.status == pugi::status_bad_attribute || parsed.status == pugi::status_bad_start_element;
  if (broken_tag && collector.ends_with_case) report.cases.pop_back();
  report.is_cut_short = !parsed && !ends_by_closing(bytes, root.name());
  if (parsed || report.flaw != Flaw::none) return report;
  if (!report.is_cut_short) {
    report.flaw = Flaw::unreadable;
    report.problem = "is not well-formed XML at byte " + std::to_string(parsed.offset) + ": " + parsed.description();
  } else {
    report.flaw = Flaw::failing;
    report.problem = "is cut short";
  }
  return report;
}

}  // namespace grinder
