#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

namespace grinder::wire {

// Keeps the open connections to a limit. At the limit, the one that has waited longest without sending a request makes
// way, so that clients who never speak cannot lock out those who do. One thread uses it.
class ConnectionLimit : public std::enable_shared_from_this<ConnectionLimit> {
 public:
  using Evictions = std::list<std::function<void()>>;

  class Permit {
   public:
    explicit Permit(std::shared_ptr<ConnectionLimit> owner) : owner_(std::move(owner)) { ++owner_->taken_; }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;
    ~Permit() {
      in_use();
      --owner_->taken_;
    }

    // Until `in_use`, it may be given to another by calling `evict`.
    void idle(std::function<void()> evict) {
      in_use();
      entry_ = owner_->idle_.insert(owner_->idle_.end(), [this, evict = std::move(evict)] {
        evict();
        in_use();
      });
    }

    void in_use() {
      if (entry_) owner_->idle_.erase(*entry_);
      entry_.reset();
    }

   private:
    std::shared_ptr<ConnectionLimit> owner_;
    std::optional<Evictions::iterator> entry_;
  };

  explicit ConnectionLimit(size_t limit) : limit_(limit) {}

  // Null if all are in use.
  std::shared_ptr<Permit> take() {
    if (taken_ >= limit_ && idle_.empty()) return nullptr;
    if (taken_ >= limit_) std::function<void()>(idle_.front())();
    return std::make_shared<Permit>(shared_from_this());
  }

 private:
  size_t limit_;
  size_t taken_ = 0;
  Evictions idle_;
};

}  // namespace grinder::wire
