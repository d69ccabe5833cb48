#include "kernels/runtime/memory_limits.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <fstream>

using namespace voxcaliper;

class MemoryLimitsTest : public QObject {
    Q_OBJECT

    /// What each limited group leaves, on a system with these files.
    static std::vector<Index> leftWith(const std::map<std::string, std::string>& files) {
        const QTemporaryDir folder;
        const std::filesystem::path root = folder.path().toStdString();
        for (const auto& [name, text] : files) {
            std::filesystem::create_directories((root / name).parent_path());
            std::ofstream(root / name) << text;
        }
        std::vector<Index> left;
        for (const std::filesystem::path& group : platform::limitedCgroups(root)) {
            left.push_back(platform::limitOfCgroup(group).left);
        }
        return left;
    }

private slots:
    void findsAJobsLimitAboveItsTask() {
        QCOMPARE(leftWith({{"proc/self/cgroup", "0::/slurm/job_7/task_0\n"},
                           {"sys/fs/cgroup/slurm/job_7/task_0/memory.max", "max\n"},
                           {"sys/fs/cgroup/slurm/job_7/memory.max", "4000\n"},
                           {"sys/fs/cgroup/slurm/job_7/memory.current", "3900\n"},
                           {"sys/fs/cgroup/slurm/job_7/memory.stat",
                            "anon 900\ninactive_file 2000\nactive_file 1000\n"}}),
                 std::vector<Index>{3100});
    }

    void findsAContainersLimitOfVersion1() {
        QCOMPARE(leftWith({{"proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n"},
                           {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n"},
                           {"sys/fs/cgroup/memory/memory.usage_in_bytes", "700\n"},
                           {"sys/fs/cgroup/memory/memory.stat",
                            "inactive_file 5\ntotal_inactive_file 200\n"}}),
                 std::vector<Index>{1500});
    }

    void passesOverGroupsWithNoLimit() {
        QCOMPARE(
            leftWith({{"proc/self/cgroup", "4:memory:/\n0::/\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"}}),
            std::vector<Index>());
    }
};

TEST_SUITE(MemoryLimitsTest)
#include "memory_limits_test.moc"
