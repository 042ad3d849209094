#include "cli/devices.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>

#include "cli/common_options.hpp"
#include "report/figures.hpp"
#include "support/record_table.hpp"

namespace scoresweep::detail {
namespace {

struct DeviceRow {
  std::string device;
  bool available;
  std::string name;
  std::string details;
};

Exit run(Format format) {
  const Report report{{.version = std::string(version()), .device = "cpu"}, {devices_table(hardware())}, {}};
  print(report, format, [&] {
    Document document{Heading{fmt::format("What scoresweep {} can run on here", version())}};
    add_devices(document, report.table("devices"));
    return document;
  });
  return Exit::done;
}

}  // namespace

Table devices_table(const Hardware& machine) {
  std::vector<DeviceRow> rows{
      {"cpu", true, machine.cpu, fmt::format("{}, {}", counted(machine.threads, "thread"), machine.simd)}};
  for (const Gpu& gpu : machine.gpus) {
    rows.push_back(
        {"gpu", true, gpu.name,
         fmt::format("sm_{}, {:.1f} GiB", gpu.compute_capability, static_cast<double>(gpu.memory) / 0x1p30)});
  }
  if (machine.gpus.empty()) rows.push_back({"gpu", false, "none", machine.why_no_gpu});
  return RecordTable(std::move(rows))
      .field("device", &DeviceRow::device)
      .field("available", &DeviceRow::available)
      .field("name", &DeviceRow::name)
      .field("details", &DeviceRow::details)
      .named("devices");
}

void add_devices(Document& document, const Table& devices) {
  for (std::int64_t row = 0; row < devices.size(); ++row) {
    document.emplace_back(Paragraph{fmt::format("{}: {} ({})", devices.text(row, "device"), devices.text(row, "name"),
                                                devices.text(row, "details"))});
  }
}

Command devices_command() {
  const auto format = std::make_shared<Format>(Format::table);
  Command command{"devices", "List what can run here; if no GPU can, say why", "  scoresweep devices"};
  command.accept(kOutputSection, std::array{kFormatOption}, *format);
  command.run = [format](const Typed&) { return run(*format); };
  return command;
}

}  // namespace scoresweep::detail
