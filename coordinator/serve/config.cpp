#include "coordinator/serve/config.hpp"

#include <algorithm>

#include "coordinator/pools/pool_toml.hpp"
#include "schema/base/error.hpp"
#include "schema/base/files.hpp"
#include "schema/config/toml_file.hpp"
#include "schema/wire/http.hpp"

namespace grinder {
namespace {

void add_platforms(Platforms& platforms, const toml::node& value) {
  if (!value.is_table()) throw BadInput("", "expected a table, with a label expression for each name");
  for (const auto& [name, expression] : *value.as_table()) {
    try {
      LabelExpression::parse(platforms[lower_case(name.str())] = config::text(expression));
    } catch (const BadInput& error) {
      throw BadInput(std::string(name.str()), error.what());
    }
  }
}

SourceCredential credential_in(const toml::table& table, const std::string& file_name) {
  SourceCredential credential;
  for (const auto& [key, value] : table) {
    if (key == "prefix" || key == "username") {
      (key == "prefix" ? credential.prefix : credential.username) = config::text(value);
    } else if (key == "secret_file") {
      credential.secret_file = config::path(value, file_name);
    } else {
      throw BadInput(std::string(key.str()), "unknown key; the keys are prefix, username and secret_file");
    }
  }
  check_credential(credential);
  return credential;
}

std::string http_url_in(const toml::node& value) {
  std::string url = config::text(value);
  if ((!url.starts_with("http://") && !url.starts_with("https://")) || wire::host_of(url).empty())
    throw BadInput("", "expected an address that starts with http:// or https://");
  return url;
}

WebhookConfig webhook_in(const toml::table& table, const std::string& file_name) {
  WebhookConfig webhook;
  for (const auto& [key, value] : table) {
    if (key == "url") {
      webhook.url = http_url_in(value);
    } else if (key == "secret_file") {
      webhook_secret_in(webhook.secret_file = config::path(value, file_name));
    } else if (key == "ca_file") {
      webhook.ca_file = config::path(value, file_name);
      if (!try_read_file(webhook.ca_file, 1)) throw BadInput("ca_file", "cannot read " + webhook.ca_file);
    } else if (key == "events") {
      webhook.events = config::texts(value);
      const Strings known(webhook_event_names.begin(), webhook_event_names.end());
      const auto is_known = [&](const std::string& name) { return std::count(known.begin(), known.end(), name) > 0; };
      if (webhook.events.empty() || !std::all_of(webhook.events.begin(), webhook.events.end(), is_known))
        throw BadInput("events", "expected some of " + join(known, ", "));
    } else {
      throw BadInput(std::string(key.str()), "unknown key; the keys are url, secret_file, ca_file and events");
    }
  }
  if (webhook.url.empty()) throw BadInput("url", "it is missing");
  return webhook;
}

std::vector<WebhookConfig> webhooks_in(const toml::node& value, const std::string& file_name) {
  if (!value.is_array_of_tables()) throw BadInput("", "expected tables, each under [[webhooks]]");
  std::vector<WebhookConfig> webhooks;
  for (const toml::node& table : *value.as_array()) {
    WebhookConfig webhook = webhook_in(*table.as_table(), file_name);
    if (std::any_of(webhooks.begin(), webhooks.end(), [&](const auto& other) { return other.url == webhook.url; }))
      throw BadInput("url", "two webhooks have the same; give one of them all the events");
    webhooks.push_back(std::move(webhook));
  }
  return webhooks;
}

HuntedProject hunted_project_in(const toml::table& table) {
  HuntedProject project;
  for (const auto& [key, value] : table) {
    if (key == "project" || key == "target") {
      (key == "project" ? project.name : project.target) = config::text(value);
    } else if (key == "daily_budget" || key == "hunt_budget") {
      if (config::duration(value) < 1) throw BadInput(std::string(key.str()), "expected at least 1s");
      (key == "daily_budget" ? project.daily_budget : project.hunt_budget) = config::duration(value);
    } else {
      throw BadInput(std::string(key.str()), "unknown key; the keys are project, target, daily_budget and hunt_budget");
    }
  }
  if (project.name.empty() || project.target.empty())
    throw BadInput(project.name.empty() ? "project" : "target", "it is missing");
  return project;
}

std::vector<HuntedProject> hunted_projects_in(const toml::node& value) {
  if (!value.is_array_of_tables()) throw BadInput("", "expected tables, each under [[flake_hunts]]");
  std::vector<HuntedProject> projects;
  for (const toml::node& table : *value.as_array()) {
    HuntedProject project = hunted_project_in(*table.as_table());
    if (std::any_of(projects.begin(), projects.end(), [&](const auto& other) { return other.name == project.name; }))
      throw BadInput("project", "two tables name the same one");
    projects.push_back(std::move(project));
  }
  return projects;
}

void apply(ServeConfig& settings, std::string_view key, const toml::node& value, const std::string& file_name) {
  const std::map<std::string_view, std::string*> paths = {
      {"data", &settings.data}, {"tls_cert", &settings.tls_cert}, {"tls_key", &settings.tls_key}};
  if (paths.contains(key)) {
    *paths.at(key) = config::path(value, file_name);
  } else if (key == "listen") {
    settings.listen = config::text(value);
  } else if (key == "lease") {
    settings.lease = config::duration(value);
    if (settings.lease < 1 || settings.lease > 86400) throw BadInput("", "expected a time from 1s to 24h");
  } else if (key == "fetch_hosts" || key == "hosts") {
    (key == "hosts" ? settings.hosts : settings.fetching.hosts) = config::texts(value);
  } else if (key == "fetch_timeout") {
    settings.fetching.patience = config::duration(value);
    if (settings.fetching.patience < 1 || settings.fetching.patience > 3600)
      throw BadInput("", "expected a time from 1s to 1h");
  } else if (key == "credentials") {
    if (!value.is_array_of_tables()) throw BadInput("", "expected tables, each under [[credentials]]");
    for (const toml::node& table : *value.as_array())
      settings.fetching.credentials.push_back(credential_in(*table.as_table(), file_name));
  } else if (key == "allow_plain_http" || key == "anonymous_read") {
    (key == "anonymous_read" ? settings.anonymous_read : settings.allow_plain_http) = config::flag(value);
  } else if (key == "max_connections") {
    settings.max_connections = config::integer(value, 8, 1'000'000);
  } else if (key == "keep_for") {
    settings.retention.keep_for = config::duration(value);
  } else if (key == "keep_size") {
    settings.retention.keep_size = config::size(value);
  } else if (key == "keep_builds_for") {
    settings.keep_builds_for = config::duration(value);
  } else if (key == "public_url") {
    settings.public_url = http_url_in(value);
    while (settings.public_url.ends_with('/')) settings.public_url.pop_back();
  } else if (key == "webhooks") {
    settings.webhooks = webhooks_in(value, file_name);
  } else if (key == "flake_hunts") {
    settings.flake_hunts = hunted_projects_in(value);
  } else if (key == "platforms") {
    add_platforms(settings.platforms, value);
  } else if (key == "pools") {
    settings.pools = parse_pools(value, file_name);
  } else {
    throw BadInput("",
                   "unknown key; the keys are data, listen, hosts, tls_cert, tls_key, allow_plain_http, "
                   "anonymous_read, max_connections, lease, fetch_hosts, fetch_timeout, credentials, keep_for, "
                   "keep_size, keep_builds_for, public_url, webhooks, flake_hunts, platforms and pools");
  }
}

}  // namespace

std::string webhook_secret_in(const std::string& path) {
  std::string secret(trimmed(try_read_file(path, 4096).value_or("")));
  if (secret.empty()) throw BadInput("secret_file", path + " is empty, or cannot be read");
  return secret;
}

ServeConfig read_config(const std::string& file_name) {
  const std::string toml = config::read_config_file(file_name);
  ServeConfig settings;
  config::read_toml(toml, file_name,
                    [&](std::string_view key, const toml::node& value) { apply(settings, key, value, file_name); });
  return settings;
}

}  // namespace grinder
