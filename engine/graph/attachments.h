#pragma once

#include "engine/data/handle.h"
#include "kernels/runtime/device.h"

#include <map>
#include <string>
#include <vector>

namespace voxcaliper {

/// What features keep with a document or an item: at most one value of each type. A type is
/// comparable, is empty as it is first made, and has a `static constexpr const char* attachedAs`.
/// It may also have these members:
///
/// - `std::string cacheKey() const`, so that a port can take it by that name;
/// - `Handle load(const Device& cpu, std::vector<std::string>& notices) const`, where ports are to
///   get what it names, such as the contents of a file, and not itself;
/// - `bool isHandWork() const`, where no command could make it again.
class Attachments {
public:
    /// One of them, whatever its type.
    class Entry {
    public:
        virtual ~Entry() = default;

        virtual std::unique_ptr<Entry> copy() const = 0;
        /// Null stands for an empty one.
        virtual bool equals(const Entry* other) const = 0;
        virtual std::string cacheKey() const = 0;
        virtual bool needsLoading() const = 0;
        virtual Handle load(const Device& cpu, std::vector<std::string>& notices) const = 0;
        virtual bool isHandWork() const = 0;
    };

    Attachments() = default;
    Attachments(const Attachments& other);
    Attachments(Attachments&&) = default;
    Attachments& operator=(Attachments other) noexcept;
    ~Attachments() = default;

    template <class... T>
    static Attachments of(T... values) {
        Attachments all;
        ((all.change<T>() = std::move(values)), ...);
        return all;
    }

    bool operator==(const Attachments& other) const;

    template <class T>
    const T& get() const {
        static const T none{};
        const auto found = entries_.find(std::string_view(T::attachedAs));
        return found == entries_.end() ? none : static_cast<const Held<T>&>(*found->second).value;
    }

    template <class T>
    T& change() {
        std::unique_ptr<Entry>& entry = entries_[T::attachedAs];
        if (!entry) {
            entry = std::make_unique<Held<T>>();
        }
        return static_cast<Held<T>&>(*entry).value;
    }

    /// Null where there is none, or an empty one.
    const Entry* find(std::string_view name) const;
    bool holdsHandWork() const;

private:
    // Every member compiles for any type, so it does not matter which a compiler instantiates.
    // NOLINTBEGIN(portability-template-virtual-member-function)
    template <class T>
    struct Held : Entry {
        T value{};

        std::unique_ptr<Entry> copy() const override { return std::make_unique<Held>(*this); }

        bool equals(const Entry* other) const override {
            return other != nullptr ? value == static_cast<const Held*>(other)->value
                                    : value == T{};
        }

        std::string cacheKey() const override {
            if constexpr (requires { value.cacheKey(); }) {
                return value.cacheKey();
            }
            throw std::logic_error("A port takes an attachment that has no cache key.");
        }

        bool needsLoading() const override {
            return requires { &T::load; };
        }

        Handle load(const Device& cpu, std::vector<std::string>& notices) const override {
            if constexpr (requires { &T::load; }) {
                return value.load(cpu, notices);
            } else {
                return Handle::of(value);
            }
        }

        bool isHandWork() const override {
            if constexpr (requires { value.isHandWork(); }) {
                return value.isHandWork();
            }
            return false;
        }
    };
    // NOLINTEND(portability-template-virtual-member-function)

    std::map<std::string, std::unique_ptr<Entry>, std::less<>> entries_;
};

} // namespace voxcaliper
