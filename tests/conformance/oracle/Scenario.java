import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/** A parsed scenario file. The format is in docs/study.md. */
final class Scenario {
    enum Kind { EVENT, WATERMARK, IDLE, END }

    record Step(int line, Kind kind, String source, String key, long time, long value) {}

    private static final Pattern TIME = Pattern.compile("(-?\\d+)(ms|s|m|h|d)");
    private static final Map<String, Long> MILLIS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    WindowAssigner<Object, TimeWindow> windows;
    Duration lateness = Duration.ZERO;
    final Map<String, Duration> bounds = new LinkedHashMap<>();
    final List<Step> steps = new ArrayList<>();
    private final Set<String> open = new LinkedHashSet<>();

    Scenario(List<String> lines) {
        for (int line = 1; line <= lines.size(); line++) {
            String text = lines.get(line - 1).replaceFirst("#.*", "").strip();
            try {
                if (!text.isEmpty()) {
                    read(line, text.split("\\s+"));
                }
            } catch (RuntimeException e) {
                throw new IllegalArgumentException("line " + line + ": " + text, e);
            }
        }
        if (windows == null || bounds.isEmpty()) {
            throw new IllegalArgumentException("a scenario needs a window and a source");
        }
        for (String source : open) {
            steps.add(new Step(lines.size() + 1, Kind.END, source, null, 0, 0));
        }
    }

    private void read(int line, String[] w) {
        switch (w[0]) {
            case "window" -> windows = assigner(w);
            case "lateness" -> lateness = duration(w[1]);
            case "source" -> {
                bounds.put(w[1], option(w, 2, "bound"));
                open.add(w[1]);
            }
            case "event" -> {
                long value = w.length > 4 ? Long.parseLong(w[4]) : 1;
                add(new Step(line, Kind.EVENT, w[1], w[2], duration(w[3]).toMillis(), value));
            }
            case "watermark" -> add(new Step(line, Kind.WATERMARK, w[1], null, duration(w[2]).toMillis(), 0));
            case "idle" -> add(new Step(line, Kind.IDLE, w[1], null, 0, 0));
            case "end" -> {
                add(new Step(line, Kind.END, w[1], null, 0, 0));
                open.remove(w[1]);
            }
            default -> throw new IllegalArgumentException("unknown word " + w[0]);
        }
    }

    private void add(Step step) {
        if (!open.contains(step.source())) {
            throw new IllegalArgumentException("source " + step.source() + " is unknown or has ended");
        }
        steps.add(step);
    }

    private static WindowAssigner<Object, TimeWindow> assigner(String[] w) {
        return switch (w[1]) {
            case "tumbling" -> TumblingEventTimeWindows.of(duration(w[2]), option(w, 3, "offset"));
            case "sliding" -> SlidingEventTimeWindows.of(duration(w[2]), duration(w[3]), option(w, 4, "offset"));
            case "session" -> EventTimeSessionWindows.withGap(duration(w[2]));
            default -> throw new IllegalArgumentException("unknown window " + w[1]);
        };
    }

    /** An optional trailing "NAME DURATION"; zero when absent. */
    private static Duration option(String[] w, int at, String name) {
        if (w.length == at) {
            return Duration.ZERO;
        }
        if (w.length != at + 2 || !w[at].equals(name)) {
            throw new IllegalArgumentException("expected " + name + " and a duration");
        }
        return duration(w[at + 1]);
    }

    private static Duration duration(String text) {
        Matcher m = TIME.matcher(text);
        if (!m.matches()) {
            throw new IllegalArgumentException("not a time: " + text);
        }
        return Duration.ofMillis(Math.multiplyExact(Long.parseLong(m.group(1)), MILLIS.get(m.group(2))));
    }
}
