#include "agent/tools/valgrind_xml.hpp"

#include <pugixml.hpp>

#include "schema/base/text.hpp"

namespace grinder {
namespace {

std::string text_of(pugi::xml_node node) {
  return printable(trimmed(node.text().get()));
}

std::string frame_text(pugi::xml_node frame) {
  const auto field = [frame](const char* name) { return text_of(frame.child(name)); };
  const std::string call = field("ip") + ": " + (field("fn").empty() ? "???" : field("fn"));
  if (!field("file").empty()) return call + " (" + field("file") + ":" + field("line") + ")";
  return field("obj").empty() ? call : call + " (in " + field("obj") + ")";
}

std::string stack_text(pugi::xml_node stack, const std::string& margin) {
  std::string text;
  for (const pugi::xml_node frame : stack.children("frame")) {
    const char* link = text.empty() ? "   at " : "   by ";
    text += margin + link + frame_text(frame) + "\n";
  }
  return text;
}

// A line or stack that follows an error's heading.
std::string detail_text(pugi::xml_node node, const std::string& margin) {
  const std::string_view name = node.name();
  if (name == "stack") return stack_text(node, margin);
  if (name == "auxwhat") return margin + " " + text_of(node) + "\n";
  if (name == "xauxwhat") return margin + text_of(node.child("text")) + "\n";
  if (name == "suppression") return std::string(trimmed(node.child("rawtext").text().get())) + "\n";
  if (name.starts_with("other_segment_") && !node.child("stack").empty()) {
    const char* heading = name.ends_with("start") ? "Other segment start\n" : "Other segment end\n";
    return margin + heading + stack_text(node.child("stack"), margin);
  }
  return "";
}

ValgrindError read_error(pugi::xml_node node, const std::string& margin) {
  ValgrindError error{.kind = text_of(node.child("kind"))};
  std::string heading = text_of(node.child("what")) + text_of(node.child("xwhat").child("text"));
  if (heading.empty()) heading = "An error whose report was cut off " + error.kind;
  error.text = margin + heading + "\n";
  for (const pugi::xml_node child : node.children()) error.text += detail_text(child, margin);
  error.text += margin + "\n";
  return error;
}

std::string signal_text(pugi::xml_node node, const std::string& margin) {
  const auto field = [node](const char* name) { return text_of(node.child(name)); };
  std::string text =
      margin + "Process terminating with default action of signal " + field("signo") + " (" + field("signame") + ")\n";
  if (!field("event").empty()) text += margin + " " + field("event") + " at address " + field("siaddr") + "\n";
  return text + stack_text(node.child("stack"), margin) + margin + "\n";
}

// Each element is parsed alone, so that damage elsewhere in the file hides nothing. Valgrind escapes every other "<".
template <class Visit>
void for_each_element(std::string_view xml, const std::string& name, Visit visit) {
  const std::string opening = "<" + name + ">";
  for (size_t start = xml.find(opening); start != std::string_view::npos;) {
    const size_t next = xml.find(opening, start + 1);
    std::string_view element = xml.substr(start, next - start);
    const size_t closing = element.find("</" + name + ">");
    // Half a word would misname the error.
    element =
        element.substr(0, element.find('>', closing == std::string_view::npos ? element.rfind('>') : closing) + 1);
    pugi::xml_document document;
    // After a failure the document holds what came before it.
    document.load_buffer(element.data(), element.size(), pugi::parse_default, pugi::encoding_utf8);
    visit(document.first_child());
    start = next;
  }
}

}  // namespace

ValgrindReport read_valgrind_xml(std::string_view xml, int64_t pid) {
  const std::string margin = "==" + std::to_string(pid) + "== ";
  ValgrindReport report;
  for_each_element(xml, "error", [&](pugi::xml_node node) { report.errors.push_back(read_error(node, margin)); });
  for_each_element(xml, "fatal_signal", [&](pugi::xml_node node) { report.fatal_signal = signal_text(node, margin); });
  return report;
}

}  // namespace grinder
