package pydoop_jobs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.QueueConfigurations;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** What the resource manager tells a client of its limits. See scheduler.py. */
final class Scheduling {
  private Scheduling() {}

  /** The largest container, the job's queue and its limits, and then each node. */
  static List<Object> report(YarnClient yarn, Configuration conf) throws IOException, YarnException {
    List<NodeReport> nodes = yarn.getNodeReports(NodeState.RUNNING);
    Resource largest = yarn.createApplication().getNewApplicationResponse().getMaximumResourceCapability();
    String queue = conf.getTrimmed("mapreduce.job.queuename", "default");
    List<Object> fields = new ArrayList<>(Arrays.asList(largest.getMemorySize(), queue));
    fields.addAll(limits(yarn, queue, conf.getTrimmed("mapreduce.job.node-label-expression")));
    for (NodeReport node : nodes) {
      fields.add(node.getCapability().getMemorySize() + " " + node.getCapability().getVirtualCores());
    }
    return fields;
  }

  /**
   * The capacity scheduler's shares: of the parent queue, and the least and the most of the cluster. Then the fair
   * scheduler's ceiling in megabytes. Each is 0 if unknown, as for a queue that submitting will create.
   */
  private static List<Object> limits(YarnClient yarn, String name, String askedLabel) {
    Object[] limits = {0, 0, 0, 0};
    try {
      QueueInfo queue = yarn.getQueueInfo(name);
      Map<String, QueueConfigurations> byLabel = queue == null ? null : queue.getQueueConfigurations();
      String label = askedLabel != null || queue == null ? askedLabel : queue.getDefaultNodeLabelExpression();
      QueueConfigurations shares = byLabel == null ? null : byLabel.get(label == null ? "" : label);
      if (shares != null) {
        limits = new Object[] {shares.getCapacity(), shares.getAbsoluteCapacity(), shares.getAbsoluteMaxCapacity(), 0};
      } else if (queue != null) {
        limits[3] = QueueInfo.class.getMethod("getMaxResourceMemory").invoke(queue); // from Hadoop 3.4
      }
    } catch (IOException | YarnException | ReflectiveOperationException untold) {
      // the plan then goes by the whole cluster
    }
    return Arrays.asList(limits);
  }
}
