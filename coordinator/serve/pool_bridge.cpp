#include "coordinator/serve/pool_bridge.hpp"

namespace grinder {
namespace {

std::string token_name(const std::string& pool, const std::string& instance) {
  return "pool:" + pool + ":" + instance;
}

std::string instance_in(const std::string& token, const std::string& pool) {
  return token.substr(token_name(pool, "").size());
}

}  // namespace

PoolDemand PoolBridge::demand(const std::string& pool) {
  PoolStatus status;
  api_.state.call([&](Service& service) { status = service.scheduler().pools().at(pool); });
  PoolDemand demand{status.more_agents};
  for (const std::string& token : status.tokens) demand.joined.insert(instance_in(token, pool));
  return demand;
}

void PoolBridge::report(const std::string& pool, const PoolReport& report) {
  api_.state.post([pool, report](Service& service) { service.set_pool_report(pool, report.jobs, report.problem); });
}

std::string PoolBridge::issue_token(const std::string& pool, const std::string& instance, Seconds lifetime) {
  Token token{.name = token_name(pool, instance),
              .role = Role::agent,
              .pool = pool,
              .created_at = wall_now(),
              .expires_at = wall_now() + lifetime};
  std::string secret = mint(token);
  api_.store_tokens([&](Catalog& catalog) { catalog.save(token); });
  return secret;
}

void PoolBridge::renew_token(const std::string& pool, const std::string& instance, Seconds lifetime) {
  api_.store_tokens([&](Catalog& catalog) {
    std::optional<Token> token = api_.authenticator.token_named(token_name(pool, instance));
    if (!token) return;
    token->expires_at = wall_now() + lifetime;
    catalog.save(*token);
  });
}

void PoolBridge::drop_token(const std::string& pool, const std::string& instance) {
  const std::string name = token_name(pool, instance);
  api_.store_tokens([&](Catalog& catalog) { catalog.forget_token(name); }, name);
}

std::map<std::string, Seconds> PoolBridge::tokens(const std::string& pool) {
  std::map<std::string, Seconds> left;
  for (const Token& token : api_.authenticator.tokens()) {
    if (token.pool == pool) left[instance_in(token.name, pool)] = token.expires_at.value_or(0) - wall_now();
  }
  return left;
}

}  // namespace grinder
