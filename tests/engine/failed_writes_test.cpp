#include "engine/detections/exports.h"
#include "engine/io/formats.h"
#include "engine/project/project.h"
#include "kernels/runtime/parallel.h"
#include "tests/support/testing.h"

#include <QTemporaryDir>

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

using namespace voxcaliper;
using namespace voxcaliper::testing;
namespace fs = std::filesystem;

namespace {

enum class Fault { Once, Persistently, Kill };
enum Report { Saved, Refused, Killed, Crashed };

/// Runs `save` in a child process, which `prepare` may restrict.
pid_t startSaving(const std::function<void()>& prepare, const std::function<void()>& save) {
    const pid_t child = fork();
    if (child == 0) {
        prepare();
        const QString error = errorOf(save);
        _exit(error.isEmpty() ? Saved : error.startsWith("Cannot write") ? Refused : Crashed);
    }
    return child;
}

Report reportIn(int status) {
    return WIFEXITED(status) && WEXITSTATUS(status) <= Refused
               ? static_cast<Report>(WEXITSTATUS(status))
               : Crashed;
}

Report reportOf(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return reportIn(status);
}

/// Whether a system call changes what is on the disk.
bool isWriting(const user_regs_struct& call) {
    constexpr std::array toFiles{SYS_write, SYS_writev, SYS_pwrite64, SYS_fsync};
    constexpr std::array toFolders{SYS_rename, SYS_renameat, SYS_renameat2, SYS_chmod,
                                   SYS_fchmodat};
    constexpr unsigned creates = 0100;
    return (std::ranges::count(toFiles, call.orig_rax) > 0 && call.rdi > STDERR_FILENO) ||
           std::ranges::count(toFolders, call.orig_rax) > 0 ||
           (call.orig_rax == SYS_openat && (call.rdx & creates) != 0);
}

/// Makes writing call number `first` say that the disk is full. Nothing where there are fewer
/// calls.
std::optional<Report> saveWithFault(const std::function<void()>& save, int first, Fault fault) {
    const pid_t child = startSaving(
        [] {
            if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) {
                raise(SIGSTOP);
            }
        },
        save);
    int status = 0;
    int calls = 0;
    bool isFailing = false;
    waitpid(child, &status, 0);
    for (bool isEntry = true; ptrace(PTRACE_SYSCALL, child, 0, 0) == 0 &&
                              waitpid(child, &status, 0) > 0 && WIFSTOPPED(status);
         isEntry = !isEntry) {
        user_regs_struct call{};
        ptrace(PTRACE_GETREGS, child, 0, &call);
        if (isEntry) {
            calls += isWriting(call) ? 1 : 0;
            isFailing = isWriting(call) &&
                        (calls == first || (calls > first && fault == Fault::Persistently));
        }
        if (WSTOPSIG(status) != SIGTRAP || (isFailing && fault == Fault::Kill)) {
            kill(child, SIGKILL);
            reportOf(child);
            return WSTOPSIG(status) == SIGTRAP ? Killed : Crashed;
        }
        if (isFailing) {
            (isEntry ? call.orig_rax : call.rax) = isEntry ? -1 : -ENOSPC;
            ptrace(PTRACE_SETREGS, child, 0, &call);
        }
    }
    return calls >= first ? std::optional(reportIn(status)) : std::nullopt;
}

std::string resultWithNote(const std::string& note) {
    return "{\"image_id\":1,\"category_id\":1,\"bbox\":[0,0,1,1],\"score\":1,\"note\":\"" + note +
           "\"}";
}

} // namespace

/// Whatever goes wrong, the whole old file or the whole new one remains, and only the new one is
/// ever reported as saved.
class FailedWritesTest : public QObject {
    Q_OBJECT

    QTemporaryDir folder_;
    fs::path path_;
    QByteArray whole_;
    std::function<void()> save_;

    bool isFolder() const { return path_.extension() == ".zarr"; }

    /// Of a folder, all its files'.
    QByteArray contents() const {
        if (!isFolder()) {
            return readBytes(path_);
        }
        QByteArray all;
        for (const fs::path& entry :
             std::set<fs::path>(fs::recursive_directory_iterator(path_), {})) {
            all += fs::is_directory(entry) ? QByteArray() : readBytes(entry);
        }
        return all;
    }

    void putOldBack() const {
        if (isFolder()) {
            fs::remove_all(path_);
            fs::create_directory(path_);
        }
        writeBytes(isFolder() ? path_ / "zarr.json" : path_, "old");
    }

    Index entries() const { return std::distance(fs::directory_iterator(path_.parent_path()), {}); }

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("ending");
        for (const io::Format& format : io::formats()) {
            for (const std::string& ending : format.endings) {
                QTest::newRow(ending.c_str()) << ending.c_str();
            }
        }
        QTest::newRow(".voxcal") << ".voxcal";
        QTest::newRow(".json") << ".json";
    }

    // A forked child has none of its parent's other threads.
    void initTestCase() { limitThreads(1); }

    void init() {
        QFETCH_GLOBAL(const QString, ending);
        folder_ = {};
        path_ = folder_.filePath("old" + ending).toStdString();
        // Noise, so that every format takes several writes.
        const io::Format* format = io::endingOf(path_).format;
        const bool isLarge = format != nullptr && (format->isSurface() || format->isOutlines());
        const Size3 size = isLarge ? Size3{20, 15, 1} : Size3{200, 150, 1};
        Mask values;
        std::ranges::transform(noise(voxelCount(size), 1), std::back_inserter(values),
                               [](float draw) { return draw * 255; });
        save_ = [this, image = imageOf({.size = size}, values)] { io::writeImage(path_, image); };
        if (ending == ".voxcal") {
            save_ = [this, project = readProject(referencePath("version_1.voxcal"))] {
                writeProject(path_, project);
            };
        }
        if (ending == ".json") {
            const std::string record = resultWithNote(std::string(100000, 'a'));
            const auto set =
                std::make_shared<const DetectionSet>(parseDetections('[' + record + ']'));
            save_ = [this, kept = selectDetections(set, {}, {})] { writeKept(path_, kept); };
        }
        save_();
        whole_ = contents();
        putOldBack();
    }

    void failingEachWriteInTurn() {
        for (const Fault fault : {Fault::Once, Fault::Persistently}) {
            int call = 1;
            for (; const std::optional<Report> report = saveWithFault(save_, call, fault); ++call) {
                const QByteArray left = contents();
                QVERIFY2(report == Refused
                             ? left == "old" || left == whole_
                             : report == Saved && left == whole_ && fault == Fault::Once,
                         qPrintable(QString("call %1, report %2").arg(call).arg(*report)));
                QCOMPARE(entries(), 1);
                putOldBack();
            }
            QCOMPARE_GT(call, 6);
            QCOMPARE(contents(), whole_);
            putOldBack();
        }
    }

    void aKillAtEachWrite() {
        QByteArrayList left;
        while (const std::optional<Report> report =
                   saveWithFault(save_, static_cast<int>(left.size()) + 1, Fault::Kill)) {
            QCOMPARE(*report, Killed);
            left << contents();
            // The next run takes over what this one has left, and would count its calls otherwise.
            if (isFolder()) {
                save_();
                QCOMPARE(contents(), whole_);
                QCOMPARE(entries(), 1);
                putOldBack();
            }
        }
        // Only the folder's flush follows the rename.
        QCOMPARE_GT(left.size(), 5);
        QCOMPARE(left.takeLast(), whole_);
        QCOMPARE(left.count("old"), left.size());
    }

    void noOtherUserCanReadWhatIsHalfWritten() {
        const auto saveWithOpenUmask = [&] {
            umask(0);
            save_();
        };
        int halfWritten = 0;
        for (int call = 1; saveWithFault(saveWithOpenUmask, call, Fault::Kill); ++call) {
            for (const fs::directory_entry& left : fs::directory_iterator(path_.parent_path())) {
                if (left.path() != path_ &&
                    (isFolder() || left.file_size() < static_cast<std::size_t>(whole_.size()))) {
                    QCOMPARE(left.status().permissions(),
                             isFolder() ? fs::perms::owner_all
                                        : fs::perms::owner_read | fs::perms::owner_write);
                    ++halfWritten;
                }
            }
        }
        QCOMPARE_GT(halfWritten, 0);
    }

    void aDiskThatFillsUpPartOfTheWay() {
        // The limit is for each file, and a Zarr has some small ones beside its voxels.
        const qsizetype largest = isFolder() ? whole_.size() / 2 : whole_.size();
        for (const qsizetype room : {qsizetype{0}, largest / 2, largest - 30, largest - 1}) {
            const auto limit = [room] {
                const rlimit bytes{static_cast<rlim_t>(room), static_cast<rlim_t>(room)};
                std::signal(SIGXFSZ, SIG_IGN);
                setrlimit(RLIMIT_FSIZE, &bytes);
            };
            QCOMPARE(reportOf(startSaving(limit, save_)), Refused);
            QCOMPARE(contents(), "old");
            QCOMPARE(entries(), 1);
        }
    }

    void aReadOnlyFolderOrFile() {
        const auto leaveRoot = [] {
            constexpr uid_t nobody = 65534;
            if (geteuid() == 0 && setuid(nobody) != 0) {
                std::abort();
            }
        };
        fs::permissions(path_.parent_path(), static_cast<fs::perms>(0555));
        const Report report = reportOf(startSaving(leaveRoot, save_));
        fs::permissions(path_.parent_path(), fs::perms::owner_all);
        QCOMPARE(report, Refused);
        fs::permissions(path_, fs::perms::owner_read);
        VERIFY_CONTAINS(errorOf(save_), "write-protected");
        fs::permissions(path_, fs::perms::owner_all);
        QCOMPARE(contents(), "old");
    }
};

TEST_SUITE(FailedWritesTest)
#include "failed_writes_test.moc"
