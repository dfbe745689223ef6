#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

namespace grinder::wire {

// Keeps the open connections to a limit. At the limit, the one that has waited longest without sending a request makes
// way, so that clients who never speak cannot lock out those who do. One thread uses it.
class Places : public std::enable_shared_from_this<Places> {
 public:
  using Evictions = std::list<std::function<void()>>;

  class Place {
   public:
    explicit Place(std::shared_ptr<Places> places) : places_(std::move(places)) { ++places_->taken_; }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() {
      in_use();
      --places_->taken_;
    }

    // Until `in_use`, it may be given to another by calling `evict`.
    void idle(std::function<void()> evict) {
      in_use();
      entry_ = places_->idle_.insert(places_->idle_.end(), [this, evict = std::move(evict)] {
        evict();
        in_use();
      });
    }

    void in_use() {
      if (entry_) places_->idle_.erase(*entry_);
      entry_.reset();
    }

   private:
    std::shared_ptr<Places> places_;
    std::optional<Evictions::iterator> entry_;
  };

  explicit Places(size_t limit) : limit_(limit) {}

  // Null if all are in use.
  std::shared_ptr<Place> take() {
    if (taken_ >= limit_ && idle_.empty()) return nullptr;
    if (taken_ >= limit_) std::function<void()>(idle_.front())();
    return std::make_shared<Place>(shared_from_this());
  }

 private:
  size_t limit_;
  size_t taken_ = 0;
  Evictions idle_;
};

}  // namespace grinder::wire
