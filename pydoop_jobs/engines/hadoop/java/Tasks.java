package pydoop_jobs;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.security.SecureRandom;
import java.util.Iterator;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.util.ReflectionUtils;

/** Hadoop's own Pipes mapper and reducer, guarded against hangs and made to tell the client why they failed. */
public final class Tasks {
  private static final File STDERR = new File("pydoop-jobs.stderr"); // both written by launcher.sh
  private static final File ENDED = new File("pydoop-jobs.ended");

  private Tasks() {}

  public static final class Map implements MapRunnable<Object, Object, Text, Text> {
    private JobConf job;
    private volatile boolean outputFailed;

    @Override
    public void configure(JobConf job) {
      this.job = job;
    }

    @Override
    public void run(RecordReader<Object, Object> input, OutputCollector<Text, Text> output, Reporter reporter)
        throws IOException {
      MapRunnable<Object, Object, Text, Text> pipes = pipes("PipesMapRunner", job);
      OutputCollector<Text, Text> watched =
          (key, value) -> {
            try {
              output.collect(key, value);
            } catch (IOException | RuntimeException e) {
              outputFailed = true;
              throw e;
            }
          };
      try (Ring ring = new Ring(job, reporter)) {
        ring.start();
        try {
          pipes.run(input, watched, reporter);
        } catch (IOException | RuntimeException e) {
          throw explained(job, e, outputFailed ? null : ring.reader.lastPath());
        }
      }
    }
  }

  public static final class Reduce implements Reducer<Text, Text, Text, Text> {
    private JobConf job;
    private Reducer<Text, Text, Text, Text> pipes; // made on first use: with no input, no Python is needed
    private volatile Exception outputFailure;
    private boolean failed;

    @Override
    public void configure(JobConf job) {
      this.job = job;
      if (job.getBoolean("mapreduce.task.uberized", false)) {
        FileSystem.clearStatistics(); // they are the JVM's, so the map's bytes would be counted again
      }
    }

    @Override
    public void reduce(Text key, Iterator<Text> values, OutputCollector<Text, Text> output, Reporter reporter)
        throws IOException {
      pipes = pipes == null ? pipes("PipesReducer", job) : pipes;
      // If Pipes saw the failure it would stop reading, and Python and this thread would wait for each other.
      OutputCollector<Text, Text> guarded =
          (outputKey, value) -> {
            try {
              if (outputFailure == null) {
                output.collect(outputKey, value);
              }
            } catch (IOException | RuntimeException e) {
              outputFailure = e;
            }
          };
      attempt(() -> pipes.reduce(key, values, guarded, reporter));
    }

    @Override
    public void close() throws IOException {
      if (pipes != null && !failed) {
        attempt(pipes::close);
      }
    }

    private void attempt(AutoCloseable step) throws IOException {
      try {
        step.close();
        if (outputFailure != null) {
          throw outputFailure;
        }
      } catch (Exception e) {
        failed = true;
        throw explained(job, e, null);
      }
    }
  }

  /** These classes are not public, so they are made by name. */
  @SuppressWarnings("unchecked")
  private static <T> T pipes(String name, JobConf job) throws IOException {
    if (TokenCache.getJobToken(job.getCredentials()) == null) { // in an uber task; Pipes wants it as a secret
      byte[] secret = new byte[20];
      new SecureRandom().nextBytes(secret);
      TokenCache.setJobToken(new Token<>(new byte[0], secret, new Text("pipes"), new Text()), job.getCredentials());
    }
    ENDED.delete();
    try {
      return (T) ReflectionUtils.newInstance(job.getClassByName("org.apache.hadoop.mapred.pipes." + name), job);
    } catch (ClassNotFoundException e) {
      throw new IOException("this Hadoop has no Pipes", e);
    }
  }

  /** Also left in a file, since without a history server the diagnostics go when the application does. */
  private static IOException explained(JobConf job, Exception failure, String reading) {
    Throwable cause = failure;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    String message = (reading == null ? "" : "While reading " + reading + "\n") + "Java: " + cause + "\n";
    try {
      for (int tries = 0; tries < 40 && !ENDED.exists(); tries++) {
        Thread.sleep(50);
      }
      message += tail(STDERR, 1 << 14);
      Path file = new Path(Wire.folder(job, "errors"), job.get("mapreduce.task.attempt.id"));
      FileSystem fs = file.getFileSystem(job);
      if (fs.exists(file.getParent())) {
        try (OutputStream out = fs.create(file.suffix(".tmp"))) {
          out.write(message.getBytes(StandardCharsets.UTF_8));
        }
        fs.rename(file.suffix(".tmp"), file);
      }
    } catch (IOException | InterruptedException e) {
      failure.addSuppressed(e);
    }
    return new IOException(message, failure);
  }

  private static String tail(File file, int most) throws IOException {
    try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
      byte[] bytes = new byte[(int) Math.min(most, in.length())];
      in.seek(in.length() - bytes.length);
      in.readFully(bytes);
      return Wire.text(bytes);
    }
  }
}
