#pragma once

#include "coordinator/scheduling/storage.hpp"
#include "coordinator/store/case_rows.hpp"
#include "coordinator/store/catalog.hpp"
#include "coordinator/store/log_packs.hpp"
#include "coordinator/store/sqlite.hpp"

namespace grinder {

std::string database_path(const std::string& data_directory);

// The only connection that writes or checkpoints. With two, SQLite before 3.51.3 can lose commits.
class SqliteStorage final : public Storage {
 public:
  explicit SqliteStorage(const std::string& data_directory);

  SavedState load() override;
  void commit(const Changes& changes) override;
  std::optional<EarlierSubmission> find_submission(const std::string& idempotency_key) override;
  bool reserve_files(const FileOffer& offer) override;
  Catalog& catalog() { return catalog_; }

 private:
  Database database_;
  LogPackWriter logs_;
  CaseLists case_lists_;
  Catalog catalog_{database_};
};

}  // namespace grinder
