package pydoop_jobs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.CounterGroup;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.security.TokenCache;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/**
 * A submitted job. Its state comes from the resource manager. The application master is asked only for
 * details, and never waited for: once it is gone, Hadoop would spend minutes looking for a history server.
 */
final class Submission {
  final ApplicationId id;
  final Job job;
  private final YarnClient yarn;
  private int attempt = 1;
  private ExecutorService master = Executors.newSingleThreadExecutor();
  private volatile Future<Job> handle;
  private Future<?> contact;
  private long contacted;
  private boolean ended;

  /** Tasks get tokens for the file systems of `folders`. */
  Submission(JobConf conf, Path[] folders, YarnClient yarn) throws Exception {
    this.yarn = yarn;
    job = Job.getInstance(conf);
    Credentials credentials = job.getCredentials(); // by now with any that the user came with, as under Oozie
    if (credentials.numberOfTokens() > 0) { // they must outlive the job, for us and for whoever lent them
      job.setCancelDelegationTokenUponJobCompletion(false);
    }
    // Tasks submit nothing, and given this one Hadoop would insist on a history server's token too.
    credentials.getAllTokens().removeIf(token -> token.getKind().toString().equals("RM_DELEGATION_TOKEN"));
    TokenCache.obtainTokensForNamenodes(credentials, folders, job.getConfiguration());
    job.submit();
    handle = master.submit(() -> job);
    id = ApplicationId.newInstance(Long.parseLong(job.getJobID().getJtIdentifier()), job.getJobID().getId());
  }

  ApplicationReport report() throws IOException, YarnException {
    ApplicationReport report = yarn.getApplicationReport(id);
    YarnApplicationState state = report.getYarnApplicationState();
    if (state == YarnApplicationState.RUNNING) {
      keepInTouch(report.getCurrentApplicationAttemptId().getAttemptId());
    }
    ended = state.compareTo(YarnApplicationState.FINISHED) >= 0;
    return report;
  }

  /** The connection made now still serves just after the end. */
  private void keepInTouch(int currentAttempt) {
    if (currentAttempt != attempt) { // the old handle may wait for minutes for a host that has died
      attempt = currentAttempt;
      master.shutdownNow();
      master = Executors.newSingleThreadExecutor();
      contact = handle = master.submit(() -> new Cluster(job.getConfiguration()).getJob(job.getJobID()));
    } else if (contact == null || (contact.isDone() && System.nanoTime() - contacted > 2e9)) {
      contacted = System.nanoTime();
      contact = master.submit(() -> handle.get().getStatus());
    }
  }

  /** Returns whether it was still running. */
  boolean kill() throws IOException, YarnException {
    if (!ended) {
      yarn.killApplication(id);
    }
    return !ended;
  }

  /** Group, name and value of each. */
  List<Object> counters() {
    return askMaster(
        () -> {
          List<Object> fields = new ArrayList<>();
          for (CounterGroup group : handle.get().getCounters()) {
            for (Counter counter : group) {
              fields.add(group.getName());
              fields.add(counter.getName());
              fields.add(counter.getValue());
            }
          }
          return fields;
        });
  }

  /** Why the last attempt to fail did so. */
  List<Object> diagnostics() {
    return askMaster(
        () -> {
          Job job = handle.get();
          TaskCompletionEvent last = null;
          TaskCompletionEvent[] events;
          for (int from = 0; (events = job.getTaskCompletionEvents(from, 10000)).length > 0; from += events.length) {
            for (TaskCompletionEvent event : events) {
              last = event.getStatus().name().endsWith("FAILED") ? event : last;
            }
          }
          List<Object> lines = new ArrayList<>();
          for (String line : last == null ? new String[0] : job.getTaskDiagnostics(last.getTaskAttemptId())) {
            lines.add(line);
          }
          return lines;
        });
  }

  private List<Object> askMaster(Callable<List<Object>> question) {
    try {
      return contact == null ? new ArrayList<>() : master.submit(question).get(5, TimeUnit.SECONDS);
    } catch (Exception gone) {
      return new ArrayList<>();
    }
  }
}
