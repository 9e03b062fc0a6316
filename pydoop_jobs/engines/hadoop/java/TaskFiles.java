package pydoop_jobs;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobContext;
import org.apache.hadoop.mapred.OutputCommitter;
import org.apache.hadoop.mapred.OutputFormat;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TaskAttemptContext;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.util.Progressable;

/** Appends each value, as it is, to the task's file of the kind that the key names: part, rejects, and so on. */
public final class TaskFiles implements OutputFormat<Text, Text> {
  /** For each attempt in this JVM, its files and the names that they get when it is committed. */
  private static final Map<String, List<Path[]>> WRITTEN = new ConcurrentHashMap<>();

  @Override
  public void checkOutputSpecs(FileSystem ignored, JobConf job) {}

  @Override
  public RecordWriter<Text, Text> getRecordWriter(FileSystem ignored, JobConf job, String name, Progressable progress) {
    String attempt = job.get("mapreduce.task.attempt.id");
    List<Path[]> written = new ArrayList<>();
    WRITTEN.put(attempt, written);
    Map<String, OutputStream> files = new HashMap<>();
    return new RecordWriter<Text, Text>() {
      @Override
      public void write(Text key, Text value) throws IOException {
        String kind = key.toString();
        if (!files.containsKey(kind)) {
          files.put(kind, create(kind));
        }
        files.get(kind).write(value.getBytes(), 0, value.getLength());
      }

      private OutputStream create(String kind) throws IOException {
        Path folder = Wire.folder(job, kind);
        Path unfinished = new Path(folder, "_attempts/" + attempt);
        FileSystem fs = folder.getFileSystem(job);
        fs.getFileStatus(unfinished.getParent()); // a straggler must not bring back what the client removed
        TaskAttemptID id = TaskAttemptID.forName(attempt);
        String task = String.format("-%s-%05d", job.getBoolean("mapreduce.task.ismap", true) ? "m" : "r", id.getTaskID().getId());
        written.add(new Path[] {unfinished, new Path(folder, kind + task + job.get("pydoop.jobs.ending." + kind, ""))});
        return fs.create(unfinished, progress);
      }

      @Override
      public void close(Reporter reporter) throws IOException {
        for (OutputStream file : files.values()) {
          file.close();
        }
      }
    };
  }

  /** The folders are private until the client publishes them, so only tasks have anything to commit. */
  public static final class Committer extends OutputCommitter {
    /**
     * Called only once an attempt has succeeded, so this is where it commits. Asking the master for leave
     * often costs a second's sleep and is not needed: any attempt's file is complete, and the first one stays.
     */
    @Override
    public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
      for (Path[] file : WRITTEN.getOrDefault(context.getTaskAttemptID().toString(), new ArrayList<>())) {
        FileSystem fs = file[0].getFileSystem(context.getJobConf());
        if (!fs.exists(file[1]) && !fs.rename(file[0], file[1]) && !fs.exists(file[1])) {
          throw new IOException("cannot rename " + file[0] + " to " + file[1]);
        }
      }
      return false;
    }

    @Override
    public void commitTask(TaskAttemptContext context) {}

    @Override
    public boolean isRecoverySupported(JobContext context) {
      return true;
    }

    @Override
    public boolean isCommitJobRepeatable(JobContext context) {
      return true;
    }

    @Override
    public void setupJob(JobContext context) {}

    @Override
    public void setupTask(TaskAttemptContext context) {}

    @Override
    public void abortTask(TaskAttemptContext context) {}
  }
}
