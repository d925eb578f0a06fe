#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "formats/json/json.h"

// What a report shows, in plain text and with no layout. Each renderer escapes the text for its own medium.
namespace gpuplan {

// Colour only ever repeats what the text says.
enum class Tone { kPlain, kMuted, kGood, kWatch, kBad };

struct Span {
  // NOLINTBEGIN(google-explicit-constructor): most cells are just text.
  Span(std::string content = "", Tone its_tone = Tone::kPlain) : text(std::move(content)), tone(its_tone) {}
  Span(const char* content) : text(content) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Tone tone = Tone::kPlain;
};

struct Paragraph {
  Span lead;  // Emphasised, before the text.
  Span body;
};

struct Column {
  std::string title;
  bool numeric = false;
  int drop_order = 0;  // In a narrow terminal, columns with the highest number go first. 0 always stays.
  bool wraps = false;  // There, a long cell goes on in the next line, and is not shortened.
  std::string legend;  // What it means. It stands under the table, if the column is shown.
};

struct Row {
  std::vector<Span> cells;
  int depth = 0;  // Rows of growing depth form a tree in the first column.
};

struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
};

// The legends of these columns. Its body is empty if they have none.
Paragraph LegendOf(const std::vector<Column>& columns);

// For each row, the lines that draw its place in the tree.
std::vector<std::string> TreeBranches(const Table& table);

struct Item {
  Paragraph text;
  std::vector<std::string> details;
  std::string command;  // Ready to paste into a shell.
};

struct ItemList {
  bool numbered = false;
  std::vector<Item> items;
  bool spaced = false;  // Its items are long, and stand apart.
};

// A few headline figures, side by side.
struct Figures {
  std::vector<std::pair<std::string, Span>> labelled;

  // For where there is only text.
  [[nodiscard]] Table AsTable() const;
};

// Charts are for HTML. A table near each holds its figures.
struct BarChart {
  struct Bar {
    std::string label;
    double value = 0;
    Span caption;
  };

  std::vector<Bar> bars;
  double most = 1;
  double marker = 0;
  std::string marker_label;
};

// Ratios along one axis, such as time.
struct LineChart {
  struct Line {
    std::string label;
    std::vector<std::pair<double, double>> points;
  };

  std::vector<Line> lines;
  double limit = 0;
  std::string limit_label;  // Empty for no limit.
  std::string first_label;  // At the ends of the axis.
  std::string last_label;
};

// Amounts over time that add up.
struct StackChart {
  struct Layer {
    std::string label;
    std::string style;  // The name of its colour.
    std::vector<double> values;
  };

  std::vector<Time> cuts;  // One more than a layer has values.
  std::vector<Layer> layers;
  std::string unit;
};

// Amounts over time: what was measured, then what is expected, with a band up to its bound.
struct BandChart {
  struct Point {
    Time time;
    double value = 0;
    double upper = 0;  // Only of what is expected.
  };

  Duration step{};  // A line breaks where its points are further apart.
  std::vector<Point> past;
  std::vector<Point> future;
  std::string past_label;
  std::string future_label;
  std::string band_label;
  std::optional<double> limit;
  std::string limit_label;
};

// A call tree, each call under its caller and as wide as its share.
struct FlameGraph {
  Json data;  // A FlameData of web/src/cpu/flame/graph.ts, which draws it.
};

// Lines to copy as they are.
struct Code {
  std::string language;
  std::string text;
};

using Block = std::variant<Paragraph, Figures, Table, ItemList, Code, BarChart, LineChart, StackChart,
                           BandChart, FlameGraph>;

struct Section {
  std::string title;  // May be empty.
  std::vector<Block> blocks;
  bool nested = false;  // Under the last section that is not.
};

struct Document {
  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
};

// A command's main table, for CSV: the keys and values of its JSON.
struct DataTable {
  std::vector<std::string> keys;
  std::vector<Json::Array> rows;

  // Takes the scalars at `keys` from a JSON object. A key may be a path, such as "projected.utilization".
  void AddRow(const Json& object);
};

}  // namespace gpuplan
