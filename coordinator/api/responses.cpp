#include "coordinator/api/responses.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <map>

#include "coordinator/application/draft.hpp"
#include "coordinator/service/service.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/base/log.hpp"

namespace grinder {

// Jenkins' clients read this header to tell a server that speaks its API. It is not a claim to be that release.
constexpr const char* jenkins_version = "2.500";

wire::Response response_of(int status, const std::string& content_type, std::string body) {
  return {status,
          {{"Content-Security-Policy", "sandbox; default-src 'none'"},
           {"Content-Type", content_type},
           {"X-Content-Type-Options", "nosniff"},
           {"Cache-Control", "no-store"},
           {"X-Jenkins", jenkins_version}},
          std::move(body)};
}

wire::Response json_response(const Json& json, int status) {
  return response_of(status, "application/json", json.dump() + "\n");
}

wire::Response no_content() {
  return {204, {{"Cache-Control", "no-store"}}};
}

wire::Response problem(int status, const std::string& detail, const std::string& field, const std::string& reason) {
  static const std::map<int, std::string> titles = {
      {400, "Bad Request"},         {401, "Unauthorized"},          {403, "Forbidden"},
      {404, "Not Found"},           {405, "Method Not Allowed"},    {409, "Conflict"},
      {412, "Precondition Failed"}, {413, "Content Too Large"},     {416, "Range Not Satisfiable"},
      {421, "Misdirected Request"}, {422, "Unprocessable Content"}, {500, "Internal Server Error"},
      {503, "Service Unavailable"}};
  Json json =
      Json::object({{"type", "about:blank"}, {"title", titles.at(status)}, {"status", status}, {"detail", detail}});
  if (!field.empty()) json.set("field", field);
  if (!reason.empty()) json.set("reason", reason);
  wire::Response response = response_of(status, "application/problem+json", json.dump() + "\n");
  // Not Basic: a browser would then remember the token and send it with any site's requests.
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

wire::Response problem_from_exception() {
  try {
    throw;
  } catch (const BadInput& error) {
    return problem(400, error.what(), error.field());
  } catch (const Unauthorized& error) {
    return problem(error.status, error.what(), "", error.reason);
  } catch (const HttpError& error) {
    return problem(error.status, error.what());
  } catch (const Forbidden& error) {
    return problem(403, error.what());
  } catch (const NotFound& error) {
    return problem(404, error.what());
  } catch (const TooLarge& error) {
    return problem(413, error.what());
  } catch (const Conflict& error) {
    return problem(409, error.what());
  } catch (const Unplaceable& error) {
    return problem(422, error.what(), "on");
  } catch (const Unavailable& error) {
    return problem(503, error.what());
  } catch (const std::exception& error) {
    log::error(error.what());
    return problem(500, error.what());
  }
}

wire::Response log_response(std::string log, const std::string& range) {
  wire::Response response = response_of(200, "text/plain; charset=utf-8");
  response.headers.emplace_back("Accept-Ranges", "bytes");
  const auto ends = split(range.starts_with("bytes=") ? std::string_view(range).substr(6) : "", '-');
  const auto from = to_integer(ends.front());
  const auto to = to_integer(ends.back());
  // A range that is malformed, or is several, may be ignored.
  const bool understood = ends.size() == 2 && (from ? ends[1].empty() || (to && *to >= *from) : ends[0].empty() && to);
  if (!understood || (log.empty() && !from)) {
    response.body = std::move(log);
    return response;
  }
  const int64_t size = std::ssize(log);
  const int64_t first = from ? *from : std::max<int64_t>(0, size - *to);
  const int64_t last = from ? std::min(to.value_or(size), size - 1) : size - 1;
  if (first > last) {
    response = problem(416, fmt::format("the log has {} bytes", size));
    response.headers.emplace_back("Content-Range", fmt::format("bytes */{}", size));
    return response;
  }
  response.status = 206;
  response.headers.emplace_back("Content-Range", fmt::format("bytes {}-{}/{}", first, last, size));
  response.body = log.substr(first, last - first + 1);
  return response;
}

wire::Response download_response(const std::string& path, const std::string& file_name) {
  wire::Response response = response_of(200, "application/octet-stream");
  response.headers.emplace_back("Content-Disposition", "attachment; filename=\"" + file_name + "\"");
  response.source = [file = std::make_shared<Fd>(open_file(path, O_RDONLY))] { return read_up_to(*file, 1 << 18); };
  return response;
}

}  // namespace grinder
